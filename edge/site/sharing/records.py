"""What the owner publishes. The server can neither read a record nor change one unseen.

A record is encrypted under its own hash, its *ticket*, and stored under the hash of that. Each door has one *head*: the
tickets of all that it is to hold, signed by the owner and encrypted with the door's key.
"""

import hashlib
import hmac
from collections.abc import Iterable

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec import Struct

from edge.access.person import Person
from edge.access.schedule import Schedule
from edge.store.keys import Keys

TICKET_BYTES = 16
PART_BYTES = 2**19  # a NATS message holds a megabyte
MAX_RECORDS = 55_000  # whose tickets still fit in one
_SALT_BYTES, _SIGNATURE_BYTES = 16, 64


class SharedPerson(Struct, frozen=True, tag=True):
    """With templates, and without photos: those stay with the owner."""

    person: Person
    templates: dict[str, bytes]  # by model
    same_face_as: str | None


class SharedSchedule(Struct, frozen=True, tag=True):
    schedule: Schedule


class Erased(Struct, frozen=True, tag=True):
    ids: tuple[str, ...]


class BundlePart(Struct, frozen=True, tag=True):
    name: str
    start: int
    content: bytes


Record = SharedPerson | SharedSchedule | Erased | BundlePart
_RECORDS = msgspec.msgpack.Decoder(Record)


class DoorName(Struct, frozen=True):
    id: str
    name: str
    removed: bool


class Resend(Struct, frozen=True):
    """Asks for the log again, after the server or the owner has lost some."""

    id: str
    chain: str
    after: int


class Head(Struct, frozen=True):
    era: str  # an owner that comes back from a backup begins a new one
    version: int
    knows: dict[str, int]  # of each earlier era, up to which version the owner knows what this door was told
    time: float
    bundle: str
    tickets: bytes
    doors: tuple[DoorName, ...]
    resend: Resend | None

    def follows(self, earlier: "Head") -> bool:
        """Whether whoever signed it knew all that the earlier one said."""
        in_line = self.era == earlier.era or self.knows.get(earlier.era, 0) >= earlier.version
        return in_line and self.version > earlier.version

    def by_address(self) -> dict[str, bytes]:
        tickets = (self.tickets[at : at + TICKET_BYTES] for at in range(0, len(self.tickets), TICKET_BYTES))
        return {address_of(ticket): ticket for ticket in tickets}


def subject_of(record: Record) -> str:
    """Of which only the latest record counts."""
    match record:
        case SharedPerson():
            return record.person.id
        case SharedSchedule():
            return record.schedule.id
        case BundlePart():
            return f"bundle {record.name} {record.start}"
    return f"erased {record.ids[0][0]}"


def erased_records(ids: Iterable[str]) -> list[Erased]:
    """One for each first digit, so that none grows large."""
    ordered = sorted(ids)
    return [
        Erased(tuple(each for each in ordered if each[0] == digit)) for digit in sorted({each[0] for each in ordered})
    ]


def plain_of(record: Record, secret: bytes) -> bytes:
    """The salt keeps whoever knew an earlier record from guessing the next one's ticket."""
    content = msgspec.msgpack.encode(record)
    return hmac.digest(secret, b"salt" + content, "sha256")[:_SALT_BYTES] + content


def record_of(plain: bytes) -> Record:
    record: Record = _RECORDS.decode(plain[_SALT_BYTES:])
    return record


def ticket_of(plain: bytes) -> bytes:
    return hashlib.sha256(plain).digest()[:TICKET_BYTES]


def address_of(ticket: bytes) -> str:
    return hashlib.sha256(b"address" + ticket).digest()[:TICKET_BYTES].hex()


def record_key(address: str) -> str:
    return f"record.{address}"


def head_key(door: str) -> str:
    return f"head.{door}"


def seal_record(plain: bytes) -> bytes:
    return Keys(ticket_of(plain)).seal(plain, "record")


def unseal_record(sealed: bytes, ticket: bytes) -> bytes | None:
    """Other doors may have the ticket too, so what it decrypts must also have that hash."""
    plain = Keys(ticket).unseal(sealed, "record")
    return plain if plain is not None and ticket_of(plain) == ticket else None


def seal_head(head: Head, door: str, key: Keys, signer: Ed25519PrivateKey) -> bytes:
    content = msgspec.msgpack.encode(head)
    return key.seal(signer.sign(door.encode() + content) + content, "head")


def unseal_head(sealed: bytes, door: str, key: Keys, owner: bytes) -> Head | None:
    """None unless the owner, whose public key is given, made it for that door."""
    if (plain := key.unseal(sealed, "head")) is None:
        return None
    signature, content = plain[:_SIGNATURE_BYTES], plain[_SIGNATURE_BYTES:]
    try:
        Ed25519PublicKey.from_public_bytes(owner).verify(signature, door.encode() + content)
    except InvalidSignature:
        return None
    return msgspec.msgpack.decode(content, type=Head)
