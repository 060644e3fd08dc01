"""Installs a bundle, or goes back to the one before."""

import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.bundle.reader import MAX_BYTES, Bundle, open_bundle, sha256
from edge.bundle.signing import check_signature, public_pem, read_public_key
from edge.errors import BundleError
from edge.files import write_atomically
from edge.matching.arithmetic import fastest_threads, time_network
from edge.matching.selftest import self_test
from edge.site.rebuilding import rebuild_templates
from edge.site.rehearsal import compare, sample_people
from edge.store.bundle_table import STARTER
from edge.store.learnt import Lesson
from edge.store.state import Store


class Installer:
    def __init__(self, store: Store, trusted_key: Path, threads: int | None = None) -> None:
        self._db = store.db
        self._log = store.log
        self._faces = store.faces
        self._bundles = store.bundles
        self._learnt = store.learnt
        self._guard = store.guard
        self._trusted_key = trusted_key
        self._threads = threads

    def current(self) -> Bundle:
        """The installed bundle, or else the starter."""
        return self._bundles.current()

    def names(self) -> tuple[str, str | None]:
        """The installed bundle's name, and that of the one to which a rollback goes."""
        return self._bundles.names()

    @property
    def has_installed_one(self) -> bool:
        return self._bundles.names()[0] != STARTER

    def trust(self, key: Path) -> None:
        content = public_pem(read_public_key(key))
        with self._db.transaction():
            self._log.append(Entry(Kind.BUNDLE, outcome=Event.KEY_TRUSTED, detail=sha256(content)[:12]))
            write_atomically(self._trusted_key, content, 0o644)

    def install(self, path: Path, *, force: bool = False, show: Callable[[str], object] = lambda _: None) -> int:
        """A file that the trusted key signed. The rest is as for `install_built`."""
        self._guard.require_owner()
        key = self._trusted_key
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

        It is timed, tested and compared with the current one, which `show` is told about, and refused if it is clearly
        worse, unless with `force`. Then every template is rebuilt, and only then does the door switch.
        """
        return self._install(Bundle.parse(io.BytesIO(content), "that was built here"), content, force, show)

    def _install(self, bundle: Bundle, content: bytes, force: bool, show: Callable[[str], object]) -> int:
        self._guard.require_owner()
        bundle = self._tried(bundle, show)
        worse = self._shortcomings(bundle, show)
        if worse and not force:
            raise BundleError(
                f"the bundle {bundle.name} is clearly worse on this door's people, with {worse}: "
                "nothing was changed, and --force installs it all the same"
            )
        rebuilt = self._rebuild(bundle)
        with self._db.transaction():
            self._bundles.add(bundle, content)
            self._switch(bundle.name, bundle, Event.INSTALLED, f"forced, with {worse}" if worse else None)
        return rebuilt

    def _shortcomings(self, bundle: Bundle, show: Callable[[str], object]) -> str:
        """Says in what the bundle is clearly worse than the current one; empty if in nothing."""
        if bundle.name == self._bundles.names()[0]:
            return ""
        if not (people := sample_people(self._faces)):
            show("nobody is enrolled, so the bundles are not compared")
            return ""
        try:
            current = self._bundles.current()
            self_test(current)
        except BundleError as error:  # a new bundle is the remedy for that
            show(f"not compared with the current bundle: {error}")
            return ""
        comparison = compare(bundle, current, people)
        show(comparison.describe())
        return comparison.shortcomings

    def rollback(self) -> int:
        self._guard.require_owner()
        _, previous = self._bundles.names()
        if previous is None:
            raise BundleError("there is no earlier bundle to go back to")
        bundle = self._tried(self._bundles.read(previous))
        rebuilt = self._rebuild(bundle)
        with self._db.transaction():
            self._switch(previous, bundle, Event.ROLLED_BACK)
        return rebuilt

    def follow(self, content: bytes | None) -> None:
        """The bundle that a site's owner has installed, or with None the starter. The templates came before it."""
        bundle = Bundle.read() if content is None else Bundle.parse(io.BytesIO(content), "of the site")
        bundle = self._tried(bundle)
        with self._guard.mirroring():
            if content:
                self._bundles.add(bundle, content)
            self._switch(bundle.name if content else STARTER, bundle, Event.INSTALLED, "from the site's owner")

    def complete_templates(self) -> None:
        """Makes the installed bundle's templates of whoever was enrolled with another and has photos."""
        lacking = self._faces.lacking(self._bundles.model(self._bundles.names()[0]))
        if any(map(self._faces.count_photos, lacking)):
            self._rebuild(self._bundles.current())

    def choose_arithmetic(self, show: Callable[[str], object] = lambda _: None) -> None:
        """Again, for the installed bundle: a store may have been moved to another machine."""
        bundle = self._tried(self._bundles.current(), show)
        # A busy moment would take threads away, so those of the install stay.
        self._bundles.keep_arithmetic(replace(bundle, threads=self._bundles.threads or bundle.threads))

    def _tried(self, bundle: Bundle, show: Callable[[str], object] = lambda _: None) -> Bundle:
        """Gives the bundle in the arithmetic and on the threads that are fastest on this machine, and tests it."""
        if times := time_network(bundle, self._threads or 1):
            show(str(times))
            bundle = bundle.running_in(floats=times.floats_are_faster)
        self_test(bundle)
        return replace(bundle, threads=fastest_threads(bundle))

    def _rebuild(self, bundle: Bundle) -> int:
        return rebuild_templates(self._db, self._faces, bundle)

    def _switch(self, name: str, bundle: Bundle, outcome: Event, detail: str | None = None) -> None:
        if name != self._bundles.names()[0]:
            self._learnt.forget(Lesson.ACQUAINTANCE)
        self._bundles.switch(name, bundle.model)
        self._bundles.keep_arithmetic(bundle)
        if self._guard.owner is None:  # a follower has no photos to make them again from, should its owner roll back
            self._bundles.drop_other_templates()
        self._log.append(Entry(Kind.BUNDLE, outcome=outcome, bundle=name, detail=detail))
