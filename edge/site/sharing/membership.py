"""A machine's place in a site: its keys, and how far it has come. It is kept sealed in the store."""

import hmac
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from msgspec import Struct, field

from edge.errors import FacelatchError, StoreError
from edge.site.sharing.records import Head, Place, Resend, Settlement
from edge.site.sharing.server_address import Server
from edge.store.keys import Keys
from edge.store.state import Store

_NAME = "membership"
_REMEMBERED = 64  # runs, chains or connections of one door


class KnownDoor(Struct):
    """A door as the owner knows it."""

    id: str
    name: str
    removed: bool = False
    # What it has been told
    knows: dict[str, int] = field(default_factory=dict)  # as in a head
    resend: Resend | None = None
    run: str = ""  # the run of its latest head
    version: int = 0
    told: bytes = field(default=b"", name="basis")  # the hash of what that head says; empty when another is due
    head_hash: bytes = b""  # the hash of that head as it was sent
    # What it has reported
    chain: str = ""  # the chain of the first machine that was heard with its invitation
    second_heard: float | None = None  # when another machine was last heard with it
    taken: int = 0  # the version that it has taken in whole, if that is of its latest head's run
    received: dict[str, int] = field(default_factory=dict)  # the last entry of each of its chains
    reports: dict[str, int] = field(default_factory=dict)  # the last number of each of its connections
    heard: float | None = None
    faults: tuple[str, ...] = ()
    release: str = ""
    mode: str = ""
    locked_out: tuple[str, ...] = ()

    def is_news(self, head: Head) -> bool:
        return head.version > self.knows.get(head.run, 0)

    def note_known(self, run: str, version: int) -> None:
        self.knows = with_latest(self.knows, run, max(version, self.knows.get(run, 0)))


def with_latest(recent: dict[str, int], key: str, value: int) -> dict[str, int]:
    """The least recently set are forgotten."""
    return dict([*(each for each in recent.items() if each[0] != key), (key, value)][-_REMEMBERED:])


class Ownership(Struct, tag=True):
    site: str
    name: str
    server: Server
    secret: bytes  # all keys follow from it, so that a backup has those of doors that were invited after it
    run: str = field(default="", name="era")
    version: int = 0
    doors: dict[str, KnownDoor] = field(default_factory=dict)
    # The owner has a head too, which names every record. Another owner, or this one after a restore, reads it.
    itself: KnownDoor = field(default_factory=lambda: KnownDoor("owner", "the owner"))
    published: bytes | None = None  # the roster's mark when all of it was last sent
    bundle: str = ""  # the last of which the server has had every part and template
    has_strays: bool = False  # the server may hold records that no head names
    place: Place | None = None
    zone: str | None = None  # the time zone of this machine, when it was last looked at
    others: list[Place] = field(default_factory=list)  # the machines that have owned the site
    rivals: list[Place] = field(default_factory=list)  # those of the others that have gone on beside this one
    settlement: Settlement = field(default_factory=Settlement)
    problem: str | None = None  # why the last exchange failed

    def __post_init__(self) -> None:
        """Format 2 kept one run for all doors."""
        for door in (each for each in self.doors.values() if each.version and not each.run):
            door.run = self.run
            door.note_known(self.run, door.version)

    def begin_afresh(self) -> None:
        """It is called after a restore or a move.

        Until it has exchanged, it does not claim that any door has the latest change.
        """
        self.others += [self.place] if self.place else []
        self.place = None
        self.rivals = []
        self.published = None
        self.has_strays = True
        self.tell_all_again()

    def tell_all_again(self) -> None:
        for door in self.readers.values():
            door.told = b""

    @property
    def readers(self) -> dict[str, KnownDoor]:
        """All that have a head, by id. The owner's own is the first."""
        return {self.itself.id: self.itself} | self.doors

    @property
    def signer(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(hmac.digest(self.secret, b"signer", "sha256"))

    @property
    def public_key(self) -> bytes:
        return self.signer.public_key().public_bytes_raw()

    @property
    def opener(self) -> X25519PrivateKey:
        """The key that opens what doors encrypt for the owner alone."""
        return X25519PrivateKey.from_private_bytes(hmac.digest(self.secret, b"opener", "sha256"))

    def key_of(self, door: str) -> Keys:
        return Keys(hmac.digest(self.secret, f"door {door}".encode(), "sha256"))

    @property
    def present(self) -> list[KnownDoor]:
        return [each for each in self.doors.values() if not each.removed]


class Invitation(Struct, frozen=True, forbid_unknown_fields=True):
    site: str
    owner: str
    owner_key: bytes
    door: str
    name: str
    key: bytes
    pin_key: bytes
    server: Server


class Following(Struct, tag=True):
    invitation: Invitation
    server: Server
    chain: str
    first: int  # the entries up to this one are not of this chain
    sent: int
    resent: str = ""
    run: str = field(default="", name="era")  # the run of the last head that was taken in whole
    version: int = 0
    refused: list[bytes] = field(default_factory=list)  # hashes of what has been logged as refused
    removed: bool = False
    is_second: bool = False  # another machine took its invitation first
    problem: str | None = None

    @property
    def site(self) -> str:
        return self.invitation.site

    @property
    def name(self) -> str:
        return self.invitation.name


Membership = Ownership | Following
M = TypeVar("M", bound=Membership)
_DECODER = msgspec.msgpack.Decoder(Membership)


def membership_of(store: Store) -> Membership | None:
    if (sealed := store.db.get(_NAME)) is None:
        return None
    if (plain := store.db.keys.unseal(sealed, _NAME)) is None:
        raise StoreError("this machine's record of its site is damaged: restore a backup, or join afresh")
    membership: Membership = _DECODER.decode(plain)
    return membership


def need_membership(store: Store) -> Membership:
    if membership := membership_of(store):
        return membership
    raise FacelatchError("this machine is in no site: run facelatch site init, or facelatch site join")


def ownership_of(store: Store) -> Ownership:
    store.guard.require_owner()
    membership = need_membership(store)
    assert isinstance(membership, Ownership)
    return membership


def following_of(store: Store) -> Following:
    membership = need_membership(store)
    assert isinstance(membership, Following)
    return membership


def save_membership(store: Store, membership: Membership) -> None:
    store.db.set(_NAME, store.db.keys.seal(msgspec.msgpack.encode(membership), _NAME))
    if isinstance(membership, Ownership):
        store.guard.set_place([membership.name, *(each.name for each in membership.present)], None)
    else:
        store.guard.set_place([membership.name], membership.invitation.owner)


@contextmanager
def changing(store: Store, read: Callable[[Store], M]) -> Iterator[M]:
    """A transaction that saves what the block has changed in it."""
    with store.db.transaction():
        membership = read(store)
        before = msgspec.msgpack.encode(membership)
        yield membership
        if msgspec.msgpack.encode(membership) != before:
            save_membership(store, membership)
