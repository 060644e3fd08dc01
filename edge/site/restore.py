"""Puts a backup to use. Over a working store it adds what was lost, and never gives back what was taken away."""

import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from edge.access.administrator import Administrator
from edge.access.entries import Entry
from edge.access.events import Event, Kind
from edge.access.merge import differing
from edge.access.person import Person
from edge.access.rules import Refusal
from edge.errors import BundleError, DamagedStoreError, NoStoreError, StoreError
from edge.site.administrators import Administrators
from edge.site.backup import Backup, read_backup
from edge.site.clock import Clock
from edge.site.reconciling import Reconciler, Version
from edge.site.roster import Roster
from edge.site.sharing.membership import changing, membership_of, ownership_of, save_membership
from edge.site.vouching import contradictions
from edge.store.bundle_table import STARTER
from edge.store.database import Database
from edge.store.folder import Folder
from edge.store.keys import Keys
from edge.store.pins import pin_keys, set_pin_keys
from edge.store.state import Store

_SHUT_OUT = (Refusal.DAMAGED, Refusal.DISABLED, Refusal.EXPIRED)


@dataclass
class Restored:
    merged: bool  # the backup was merged into a working store, which kept its log; otherwise it took the store's place
    brought_back: list[str] = field(default_factory=list)
    held_back: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    aside: Path | None = None


def restore(path: Path, state: Path, key: Path | None = None, *, wholly: bool = False, force: bool = False) -> Restored:
    """`wholly` goes back to the backup in everything. `force` takes one of format 1 that its own log contradicts."""
    folder = Folder(state)
    given = Keys.read(key) if key else None
    own = None
    with suppress(StoreError):
        own = Keys.read(folder.key)
    if not (keys := [each for each in (given, own) if each]):
        raise StoreError("a backup opens only with the key file of the door that made it: give --key FILE")
    with ExitStack() as stack:
        here, door_key = _readable(folder, stack, keys) or (None, own)
        try:
            backup = stack.enter_context(read_backup(path, [*keys, here.db.keys] if here else keys))
            notes = [] if backup.signed else _vouched_for(backup, folder, force)
        except StoreError as error:
            raise StoreError(f"cannot restore {path}: {error}") from error
        for store in filter(None, (here, backup.store)):
            if owner := store.guard.owner:
                raise StoreError(
                    f"a door that follows {owner!r} is not restored: join it afresh, in a new state folder"
                )
        door_key = door_key or backup.key
        old_key = None
        if door_key is not own:
            old_key = folder.set_aside(folder.key)
            folder.put_key(door_key)
        if here and not wholly and _can_merge(here, backup):
            restored = _merge(here, backup)
        else:
            restored = _replace(folder, here, backup, door_key, wholly)
    restored.notes += notes + ([f"the key file was not this store's, and is now in {old_key}"] if old_key else [])
    return restored


def _readable(folder: Folder, stack: ExitStack, keys: list[Keys]) -> tuple[Store, Keys] | None:
    """The store that is there, and the key that opens it: by preference the folder's own."""
    for key in reversed(keys):
        db = stack.enter_context(closing(Database(str(folder.database))))
        try:
            folder.open(db, key=key)
        except (NoStoreError, DamagedStoreError):  # one that is only busy or full still holds what was taken away
            db.close()
        else:
            return Store(db), key
    return None


def _vouched_for(backup: Backup, folder: Folder, force: bool) -> list[str]:
    found = list(contradictions(backup.store, folder.trusted_key))
    if found and not force:
        raise StoreError(f"its own log speaks against it: {'; '.join(found[:5])}. If you trust it, add --force")
    return ["a backup of format 1 is not signed: check its badges", *found]


def _can_merge(here: Store, backup: Backup) -> bool:
    with suppress(StoreError):
        return here.db.keys.secret == backup.store.db.keys.secret and not here.db.damage()
    return False


def _merge(here: Store, backup: Backup) -> Restored:
    restored = Restored(merged=True)
    roster = Roster(here, Clock(here.db, None))
    old = backup.store
    reconciler = Reconciler(here, roster, "the backup")
    with here.db.transaction():
        people = [each for each in old.people.everyone() if not each.damaged]
        reconciler.take_erasures(old.people.erased())
        # Format 1 kept no history and no note of erasures, so it only stands in for a record that is damaged.
        wanted = [each for each in people if backup.signed or _is_damaged(here, each)]
        reconciler.take_people([Version(each, partial(here.faces.take_from, old.faces, each.id)) for each in wanted])
        needed = here.schedules.by_id().keys() | here.people.count_by_schedule().keys()  # any other was removed
        reconciler.take_schedules(each for each in old.schedules.by_id().values() if each.id in needed)
        restored.brought_back += reconciler.taken
        restored.notes += reconciler.conflicts
        for person in people:
            _compare_person(here, roster, old, person, restored)
        for schedule in old.schedules.by_id().values():
            if (current := here.schedules.get(schedule.id)) is None or differing(current, schedule):
                restored.held_back.append(f"the schedule {schedule.name} has changed")
        restored.held_back += _administrators_held_back(old.administrators.all(), here.administrators.all())
        if here.db.get("t_r") != old.db.get("t_r"):
            restored.held_back.append("T_R has changed")
        _merge_bundle(here, old, restored)
        restored.notes += here.log.mark_breaks()
        counts = f"{len(restored.brought_back)} brought back, {len(restored.held_back)} held back"
        here.log.append(Entry(Kind.SETTING, outcome=Event.RESTORED, detail=counts))
    return restored


def _is_damaged(store: Store, person: Person) -> bool:
    current = store.people.get(person.id)
    return current is not None and current.damaged


def _compare_person(here: Store, roster: Roster, old: Store, person: Person, restored: Restored) -> None:
    """Says in what they are not as the backup has them, and mends their photos."""
    if (current := here.people.get(person.id)) is None:
        restored.held_back.append(f"{person.name}: erased since")
        return
    if aspects := differing(current, person):
        restored.held_back.append(f"{person.name}: changed since, in {', '.join(aspects)}")
    sound, backed_up = (each.faces.photo_counts(person.id)[0] for each in (here, old))
    if current.face and current.face == person.face and sound < backed_up:
        here.faces.copy_from(old.faces, person.id)
        roster.log(current, Event.PHOTOS_RESTORED)
        restored.brought_back.append(f"{person.name}: photos that were damaged")


def _merge_bundle(here: Store, old: Store, restored: Restored) -> None:
    (current, previous) = here.bundles.names()
    (name, _) = old.bundles.names()
    try:
        here.bundles.current()
        lacking = current == STARTER and previous is None
    except BundleError:
        lacking = True
    if lacking and name != STARTER:
        with suppress(BundleError):
            bundle = old.bundles.current()
            here.bundles.add(bundle, old.bundles.content(name))
            here.bundles.switch(bundle.name, bundle.model)
            here.log.append(Entry(Kind.BUNDLE, outcome=Event.RESTORED, bundle=bundle.name))
            restored.brought_back.append(f"the bundle {bundle.name}")
    elif name != current:
        restored.held_back.append(f"the bundle has changed, from {name}")


def _replace(folder: Folder, here: Store | None, backup: Backup, door_key: Keys, wholly: bool) -> Restored:
    restored = Restored(merged=False)
    new = backup.store
    with ExitStack() as stack:
        if here:
            stack.enter_context(here.db.transaction("EXCLUSIVE"))  # nothing more is written to the one that goes
        with new.db.transaction():
            restored.notes += new.log.mark_breaks()
            new.log.append(Entry(Kind.SETTING, outcome=Event.RESTORED, detail="wholly"))
            if here and not wholly:
                restored.held_back += _keep_out(here, new)
            restored.held_back += _keep_tokens(here, new)
            restored.held_back += _keep_administrators(here, new)
            restored.notes += _rejoin_the_site(here, new)
            Administrators(new).sign_everybody_out()
            new.db.lock_with(door_key)
        if here and sys.platform == "win32":  # Windows replaces no file that is open, here or in another process
            stack.close()
            here.db.close()
        restored.aside = folder.put_database(backup.scratch.content())
    return restored


def _rejoin_the_site(here: Store | None, new: Store) -> list[str]:
    """An owner takes back from its doors what it decided after the backup. One from before the site keeps the site."""
    note = "what the site's other doors were told after the backup comes back as each is heard: facelatch site status"
    if membership_of(new) is None:
        with suppress(StoreError):
            if here and (ours := membership_of(here)):
                save_membership(new, ours)
                set_pin_keys(new.db, pin_keys(here.db).secret)
                note = "the backup is from before the site was founded, and its roster now goes to every door"
    if membership_of(new) is None:
        return []
    new.guard.set_successor(None)
    with changing(new, ownership_of) as ours:
        ours.begin_afresh()
    return [note]


def _keep_tokens(here: Store | None, new: Store) -> list[str]:
    """Any of the backup's may have been revoked since, so only those of the store that goes are valid afterwards."""
    backed_up = new.tokens.all()
    valid = []
    with suppress(StoreError):
        valid = here.tokens.all() if here else []
    new.tokens.clear()
    for token in valid:
        new.tokens.put(token.id, token)
    return [f"the token {each.name}: no restore brings one back" for each in backed_up if not new.tokens.get(each.id)]


def _keep_administrators(here: Store | None, new: Store) -> list[str]:
    """A restore keeps the present administrators, as it does the tokens.

    A password's hash is keyed by its store, so those of another door's cannot be kept either.
    """
    backed_up = new.administrators.all()
    present = []
    with suppress(StoreError):
        present = here.administrators.all() if here else []
    valid = present if here and here.db.keys.secret == new.db.keys.secret else []
    for administrator in backed_up:
        new.administrators.delete(administrator)
    for administrator in valid:
        new.administrators.put(administrator)
    return _administrators_held_back([*backed_up, *present], valid)


def _administrators_held_back(earlier: list[Administrator], valid: list[Administrator]) -> list[str]:
    names = {each.name for each in valid}
    lines = {}
    for each in earlier:
        who = f"the administrator {each.name}" if each.name else "the password"
        if each.name not in names:
            command = "facelatch admin add" if each.name else "facelatch password"
            lines[each.name] = f"{who}: no restore brings one back, and {command} makes a new one"
        elif each not in valid:
            lines[each.name] = f"{who} has changed"
    return list(lines.values())


def _keep_out(here: Store, new: Store) -> list[str]:
    """The store that goes is another door's, or partly damaged. Whom it is known to have shut out stays out."""
    roster = Roster(new, Clock(new.db, None))
    reconciler = Reconciler(new, roster, "the store that was here")
    versions = []
    with suppress(StoreError):
        reconciler.take_erasures(here.people.erased())
    with suppress(StoreError):
        reconciler.take_schedules(each for each in here.schedules.by_id().values() if new.schedules.get(each.id))
    for person in new.people.everyone():
        with suppress(StoreError):
            if (known := here.people.get(person.id)) and not known.damaged:
                versions.append(Version(known, partial(_copy_face, here, new, person.id)))
            elif any(
                roster.refusal(each, None) in _SHUT_OUT
                for each in ([known] if known else here.people.named(person.name))
            ):
                reconciler.bar(person.id, "the store that was here barred them")
    reconciler.take_people(versions)
    return [*(f"changed since: {each}" for each in reconciler.taken), *reconciler.conflicts]


def _copy_face(source: Store, target: Store, person: str) -> None:
    target.faces.forget(person)
    with suppress(StoreError):
        target.faces.take_from(source.faces, person)
