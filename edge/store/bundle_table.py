"""The installed bundle, and the one before it."""

import io
from collections.abc import Callable
from dataclasses import replace

from edge.bundle.reader import Bundle
from edge.store.database import Database

STARTER = "starter"


class BundleTable:
    def __init__(self, db: Database, before_change: Callable[[], None]) -> None:
        self._db = db
        self._before_change = before_change

    def names(self) -> tuple[str, str | None]:
        """Gives the names of the current bundle, and of the one that a rollback would bring back."""
        return self._db.get("bundle") or STARTER, self._db.get("previous bundle")

    def current(self) -> Bundle:
        name = self.names()[0]
        return replace(self.read(name).running_in(floats=self.runs_in_floats(name)), threads=self.threads or 1)

    @property
    def threads(self) -> int | None:
        """The threads that were chosen at the install. An earlier release chose none."""
        chosen: int | None = self._db.get("bundle threads")
        return chosen

    def runs_in_floats(self, name: str) -> bool:
        return bool(self._db.get("bundle in floats") == name)

    def keep_arithmetic(self, bundle: Bundle) -> None:
        """Stores the arithmetic of the current bundle. It suits this machine, so a site's doors do not share it."""
        if self._db.get("bundle in floats") != (name := bundle.name if bundle.in_floats else None):
            self._db.set("bundle in floats", name)
        if self.threads != bundle.threads:
            self._db.set("bundle threads", bundle.threads)

    def read(self, name: str) -> Bundle:
        if name == STARTER:
            return Bundle.read()
        return Bundle.parse(io.BytesIO(self.content(name)), f"{name} in {self._db.name}")

    def content(self, name: str) -> bytes:
        return self._db.value("SELECT CAST(content AS BLOB) FROM bundles WHERE name = ?", name) or b""

    def size(self, name: str) -> int:
        return self._db.value("SELECT length(content) FROM bundles WHERE name = ?", name) or 0

    def model(self, name: str) -> str:
        return (
            Bundle.read().model if name == STARTER else self._db.value("SELECT model FROM bundles WHERE name = ?", name)
        )

    def add(self, bundle: Bundle, content: bytes) -> None:
        self._db.query("INSERT OR REPLACE INTO bundles VALUES (?, ?, ?)", bundle.name, bundle.model, content)

    def switch(self, name: str, model: str) -> None:
        """Call it inside a transaction. Bundles that no rollback needs are dropped."""
        self._before_change()
        current, previous = self.names()
        kept = name, previous if name == current else current
        self._db.set("bundle", kept[0])
        self._db.set("previous bundle", kept[1])
        self._db.query("UPDATE bundles SET model = ?1 WHERE name = ?2 AND model != ?1", model, name)
        self._db.query("DELETE FROM bundles WHERE name NOT IN (?, ifnull(?, ''))", *kept)

    def drop_other_templates(self) -> None:
        """Drops the templates of neither the current bundle nor the one before."""
        starter = Bundle.read().model if STARTER in self.names() else ""
        self._db.query("DELETE FROM templates WHERE model NOT IN (SELECT model FROM bundles UNION SELECT ?)", starter)
