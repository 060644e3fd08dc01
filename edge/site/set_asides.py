"""The stores that a restore has set aside. Whoever is erased goes from them too."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from edge.errors import StoreError
from edge.site.clock import Clock
from edge.site.roster import Roster
from edge.store.database import Database
from edge.store.folder import Folder
from edge.store.state import Store


def erase_from_set_asides(folder: Folder, person_id: str) -> None:
    for aside in folder.set_asides():
        with suppress(StoreError), _opened(aside) as store, store.guard.mirroring():
            Roster(store, Clock(store.db, None)).erase_by_id(person_id)


def set_asides_that_may_hold(folder: Folder, person_id: str, name: str) -> Iterator[Path]:
    """Those that cannot be opened, and another door's that has a namesake."""
    for aside in folder.set_asides():
        with suppress(StoreError), _opened(aside) as store:
            if store.people.was_erased(person_id) and not store.people.named(name):
                continue
        yield aside


@contextmanager
def _opened(aside: Path) -> Iterator[Store]:
    with closing(Database(str(aside))) as db:
        Folder(aside).open(db)
        yield Store(db)
