"""The installed bundle, and the one before it."""

import io
import os
from collections.abc import Callable
from pathlib import Path

from edge.bundle.reader import MAX_BYTES, Bundle, open_bundle, sha256
from edge.errors import BundleError
from edge.files import write_atomically
from edge.matching.selftest import self_test
from edge.matching.verifier import Verifier
from edge.store.audit import Entry, Log
from edge.store.database import Database
from edge.store.faces import Faces

TRUSTED_KEY = "trusted.pem"
STARTER = "starter"
_BATCH = 25  # people rebuilt in one transaction, which a running door has to wait for


class Bundles:
    def __init__(self, db: Database, log: Log, faces: Faces) -> None:
        self._db, self._log, self._faces = db, log, faces

    def names(self) -> tuple[str, str | None]:
        """Of the current bundle, and of the one that a rollback would bring back."""
        return self._db.get("bundle") or STARTER, self._db.get("previous bundle")

    def current(self) -> Bundle:
        return self._read(self.names()[0])

    def trust(self, key: Path) -> None:
        from edge.bundle.signing import read_public_key  # slow to import, as below, and `verify` has no use for it

        read_public_key(key)
        with self._db.transaction():
            self._log.append(Entry("bundle", outcome="key trusted", detail=sha256(key.read_bytes())[:12]))
            write_atomically(self._db.state / TRUSTED_KEY, key.read_bytes(), 0o644)

    def install(self, path: Path, *, force: bool = False, show: Callable[[str], object] = lambda _: None) -> int:
        """A file that the trusted key signed. The rest is as for `install_built`."""
        from edge.bundle.signing import check_signature

        key = self._db.state / TRUSTED_KEY
        if not key.exists():
            raise BundleError("no key is trusted yet, so no bundle is: run facelatch bundle trust KEY.pub")
        with open_bundle(path) as file:
            content = file.read(MAX_BYTES)
        bundle = Bundle.parse(io.BytesIO(content), str(path))
        check_signature(bundle, key, str(path))
        return self._install(bundle, content, force, show)

    def install_built(
        self, content: bytes, *, force: bool = False, show: Callable[[str], object] = lambda _: None
    ) -> int:
        """A bundle that was built here, and needs no signature. Returns the number of people rebuilt.

        It is tested, compared with the current one, which `show` is told about, and refused if it is clearly worse,
        unless with `force`. Then every template is rebuilt, and only then does the door switch.
        """
        return self._install(Bundle.parse(io.BytesIO(content), "that was built here"), content, force, show)

    def _install(self, bundle: Bundle, content: bytes, force: bool, show: Callable[[str], object]) -> int:
        self_test(bundle)
        worse = self._shortcomings(bundle, show)
        if worse and not force:
            raise BundleError(
                f"the bundle {bundle.name} is clearly worse on this door's people, with {worse}: "
                "nothing was changed, and --force installs it all the same"
            )
        rebuilt = self._rebuild(bundle)
        with self._db.transaction():
            self._db.query("INSERT OR REPLACE INTO bundles VALUES (?, ?, ?)", bundle.name, bundle.model, content)
            self._switch(bundle.name, "installed", f"forced, with {worse}" if worse else None)
        return rebuilt

    def _shortcomings(self, bundle: Bundle, show: Callable[[str], object]) -> str:
        """In what the bundle is clearly worse than the current one; empty if in nothing."""
        from edge.store.rehearsal import compare, sample_people

        if bundle.name == self.names()[0]:
            return ""
        if not (people := sample_people(self._faces)):
            show("nobody is enrolled, so the bundles are not compared")
            return ""
        try:
            self_test(current := self.current())
        except BundleError as error:  # a new bundle is the remedy for that
            show(f"not compared with the current bundle: {error}")
            return ""
        comparison = compare(bundle, current, people)
        show(comparison.describe())
        return comparison.shortcomings

    def rollback(self) -> int:
        _, previous = self.names()
        if previous is None:
            raise BundleError("there is no earlier bundle to go back to")
        self_test(bundle := self._read(previous))
        rebuilt = self._rebuild(bundle)
        with self._db.transaction():
            self._switch(previous, "rolled back")
        return rebuilt

    def _read(self, name: str) -> Bundle:
        if name == STARTER:
            return Bundle.read()
        content = self._db.value("SELECT content FROM bundles WHERE name = ?", name) or b""
        return Bundle.parse(io.BytesIO(content), f"{name} in {self._db.path}")

    def _rebuild(self, bundle: Bundle) -> int:
        from concurrent.futures import ThreadPoolExecutor

        rebuild, people = Verifier(bundle).matcher.rebuild, self._faces.lacking(bundle.model)
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # the graphs and OpenCV run without the interpreter's lock
            for start in range(0, len(people), _BATCH):
                version = self._faces.version()
                regions = ((name, self._faces.regions(name)) for name in people[start : start + _BATCH])
                jobs = {name: pool.submit(rebuild, each) for name, each in regions if each}
                templates = {name: job.result() for name, job in jobs.items()}
                with self._db.transaction():
                    # After an enrolment meanwhile these may be stale; the door then rebuilds them when claimed.
                    for name, template in templates.items() if version == self._faces.version() else ():
                        self._faces.add_template(name, bundle.model, template)
        return len(people)

    def _switch(self, name: str, outcome: str, detail: str | None = None) -> None:
        current, previous = self.names()
        kept = name, previous if name == current else current
        self._db.set("bundle", kept[0])
        self._db.set("previous bundle", kept[1])
        self._db.query("DELETE FROM bundles WHERE name NOT IN (?, ifnull(?, ''))", *kept)
        starter = Bundle.read().model if STARTER in kept else ""
        self._db.query("DELETE FROM templates WHERE model NOT IN (SELECT model FROM bundles UNION SELECT ?)", starter)
        self._log.append(Entry("bundle", outcome=outcome, bundle=name, detail=detail))
