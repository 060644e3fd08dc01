"""What the owner publishes. The server can neither read a record nor change one unseen.

A record is encrypted under its own hash, its *ticket*, and stored under the hash of that. Each door has one *head*: the
tickets of all that it is to hold, signed by the owner and encrypted with the door's key.

A release refuses a Person or a Schedule with a field that it does not know, since that may be a rule. It passes over
any other unknown field, so what an older release may safely ignore goes beside them.
"""

import hashlib
import hmac
import struct
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec import Struct, field
from msgspec.structs import asdict, replace

from edge.access.history import History
from edge.access.person import Invitation, Person, Review
from edge.access.schedule import Schedule
from edge.access.site_rules import SiteRules
from edge.store.keys import NONCE_BYTES, Keys

TICKET_BYTES = 16
PART_BYTES = 2**15  # this much of a bundle takes a quarter of a second at 1 Mbit/s
MAX_RECORDS = 58_000  # so many tickets still fit in the megabyte of a NATS message
_ELSEWHERE = struct.Struct(">8sQ")  # a person's id, and the stamp of their latest change
BUNDLE = "bundle "  # the subjects of those records begin with this
ERASED = "erased "
_SALT_BYTES = 16
_SIGNATURE_BYTES = 64


class _Beside(Struct, frozen=True, omit_defaults=True):
    """The fields of a Person that a door of format 2 does not know. Without them it lets fewer people in."""

    history: History | None = None
    badge_only_until: float | None = None
    lockdown_pass: bool = False
    invitation: Invitation | None = None
    review: Review | None = None
    face: str | None = None  # the rules lack the face while it waits for review


class SharedPerson(Struct, frozen=True, tag=True):
    """A person with templates, and without photos: those stay with the owner."""

    rules: Person = field(name="person")
    templates: dict[str, bytes]  # the keys are models
    same_face_as: str | None
    beside: _Beside | None = None

    @classmethod
    def of(cls, person: Person, templates: dict[str, bytes], same_face_as: str | None) -> "SharedPerson":
        beside = _Beside(**{name: getattr(person, name) for name in _Beside.__struct_fields__})
        rules = replace(person, **asdict(_Beside(face=person.face if person.has_face else None)))
        return cls(rules, templates if person.has_face else {}, same_face_as, beside)

    @property
    def person(self) -> Person:
        return replace(self.rules, **asdict(self.beside)) if self.beside else self.rules


class SharedSchedule(Struct, frozen=True, tag=True, omit_defaults=True):
    rules: Schedule = field(name="schedule")
    history: History | None = None

    @classmethod
    def of(cls, schedule: Schedule) -> "SharedSchedule":
        return cls(replace(schedule, history=None), schedule.history)

    @property
    def schedule(self) -> Schedule:
        return replace(self.rules, history=self.history)


class Erased(Struct, frozen=True, tag=True):
    ids: tuple[str, ...]


class BundlePart(Struct, frozen=True, tag=True):
    name: str
    start: int
    content: bytes


Record = SharedPerson | SharedSchedule | Erased | BundlePart
_RECORDS = msgspec.msgpack.Decoder(Record)


class _Id(Struct):
    id: str


class _About(Struct):
    """All that is read of a record which is not understood."""

    person: _Id | None = None
    schedule: _Id | None = None


class DoorName(Struct, frozen=True):
    id: str
    name: str
    removed: bool


class Resend(Struct, frozen=True):
    """Asks for the log again, after the server or the owner has lost some."""

    id: str
    chain: str
    after: int


class Place(Struct, frozen=True):
    """A state folder that has owned the site."""

    id: str  # new after a restore or a move
    where: str  # the host's name and the path
    machine: str  # tells apart two hosts with one name

    def is_at(self, other: "Place") -> bool:
        return (self.where, self.machine) == (other.where, other.machine)


class Settlement(Struct, frozen=True):
    """It says which of several owners an administrator has kept. The highest number counts."""

    number: int = 0
    kept: str = ""  # where the owner that was kept is
    retired: tuple[str, ...] = ()  # the ids of the others' places


class Signer(Struct, frozen=True):
    place: Place
    others: tuple[Place, ...]  # all that it knows to have owned the site
    settlement: Settlement


class Head(Struct, frozen=True):
    run: str = field(name="era")  # random, and new whenever the owner may have been copied: at each connection
    version: int
    knows: dict[str, int]  # for each recent run, up to which version the owner knows what this door was told
    time: float
    bundle: str
    tickets: bytes  # the tickets of people whose rules changed last come first
    doors: tuple[DoorName, ...]
    resend: Resend | None
    parts: int = 0  # how many tickets, at the end, are of the bundle
    elsewhere: bytes | None = None  # the stamps of those who may not use this door; an owner of format 2 does not say
    chain: str = ""  # the chain of the machine that took the door's invitation first, once a second has been heard
    rules: SiteRules | None = None
    signer: Signer | None = None
    key_for_calls: bytes = b""  # the owner's public one

    def follows(self, earlier: "Head") -> bool:
        """Whether whoever signed it knew all that the earlier one said."""
        in_line = self.run == earlier.run or self.knows.get(earlier.run, 0) >= earlier.version
        return in_line and self.version > earlier.version

    def removes(self, door: str) -> bool:
        return any(each.id == door and each.removed for each in self.doors)

    def roster(self) -> dict[str, bytes]:
        """The tickets of all but the bundle, by address."""
        return _by_address(self.tickets[: len(self.tickets) - self.parts * TICKET_BYTES])

    def bundle_parts(self) -> dict[str, bytes]:
        return _by_address(self.tickets[len(self.tickets) - self.parts * TICKET_BYTES :])

    def stamps_elsewhere(self) -> dict[str, int]:
        """Gives the stamps by person."""
        return {person.hex(): stamp for person, stamp in _ELSEWHERE.iter_unpack(self.elsewhere or b"")}


def pack_elsewhere(person: str, stamp: int) -> bytes:
    return _ELSEWHERE.pack(bytes.fromhex(person), stamp)


def _by_address(tickets: bytes) -> dict[str, bytes]:
    each_one = (tickets[at : at + TICKET_BYTES] for at in range(0, len(tickets), TICKET_BYTES))
    return {address_of(ticket): ticket for ticket in each_one}


def subject_of(record: Record) -> str:
    """Of each subject, only the latest record counts."""
    match record:
        case SharedPerson() | SharedSchedule():
            return record.rules.id
        case BundlePart():
            return f"{BUNDLE}{record.name} {record.start}"
    return f"{ERASED}{record.ids[0][0]}"


def erased_records(ids: Iterable[str]) -> list[Erased]:
    """Gives one record for each first digit, so that none grows large."""
    ordered = sorted(ids)
    return [
        Erased(tuple(each for each in ordered if each[0] == digit)) for digit in sorted({each[0] for each in ordered})
    ]


def plain_of(record: Record, secret: bytes) -> bytes:
    """The salt keeps whoever knew an earlier record from guessing the next one's ticket."""
    content = msgspec.msgpack.encode(record)
    return hmac.digest(secret, b"salt" + content, "sha256")[:_SALT_BYTES] + content


def record_of(plain: bytes) -> Record | None:
    """Gives None for a record that this release does not understand."""
    with suppress(msgspec.DecodeError):
        record: Record = _RECORDS.decode(plain[_SALT_BYTES:])
        return record
    return None


def subject_of_unread(plain: bytes) -> str:
    with suppress(msgspec.DecodeError):
        about = msgspec.msgpack.decode(plain[_SALT_BYTES:], type=_About)
        if named := about.person or about.schedule:
            return named.id
    return f"unread {ticket_of(plain).hex()}"


def ticket_of(plain: bytes) -> bytes:
    return hashlib.sha256(plain).digest()[:TICKET_BYTES]


def address_of(ticket: bytes) -> str:
    return hashlib.sha256(b"address" + ticket).digest()[:TICKET_BYTES].hex()


def record_key(address: str) -> str:
    return f"record.{address}"


def head_key(door: str) -> str:
    return f"head.{door}"


def seal_record(plain: bytes) -> bytes:
    """The same each time, so that the server's copy can be compared with it."""
    return Keys(ticket_of(plain)).seal(plain, "record", bytes(NONCE_BYTES))


def unseal_record(sealed: bytes, ticket: bytes) -> bytes | None:
    """Other doors may have the ticket too, so what it decrypts must also have that hash."""
    plain = Keys(ticket).unseal(sealed, "record")
    return plain if plain is not None and ticket_of(plain) == ticket else None


def seal_head(head: Head, door: str, key: Keys, signer: Ed25519PrivateKey) -> bytes:
    content = msgspec.msgpack.encode(head)
    return key.seal(signer.sign(door.encode() + content) + content, "head")


def unseal_head(sealed: bytes, door: str, key: Keys, owner: bytes) -> Head | None:
    """Gives None unless the owner, whose public key is given, made it for that door."""
    if (plain := key.unseal(sealed, "head")) is None:
        return None
    signature = plain[:_SIGNATURE_BYTES]
    content = plain[_SIGNATURE_BYTES:]
    try:
        Ed25519PublicKey.from_public_bytes(owner).verify(signature, door.encode() + content)
        return msgspec.msgpack.decode(content, type=Head)
    except (InvalidSignature, msgspec.DecodeError):
        return None
