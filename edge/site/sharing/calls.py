"""Questions between a door and its owner that need an answer now. The server passes them on, and keeps nothing.

What a door sends is encrypted for the owner alone, so not even its own invitation opens it. What the owner sends is
signed.
"""

import hashlib
from contextlib import suppress
from typing import Annotated

import cv2
import msgspec
import numpy as np
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from msgspec import Meta, Struct

from edge.access.unlocking import UnlockAnswer
from edge.site.invitations import MAX_CONSENT_TEXT, Answer
from edge.site.sharing.membership import Invitation, Ownership
from edge.store.keys import KEY_BYTES, Keys
from edge.vision.hints import Hint
from edge.vision.photos import load_photo
from edge.vision.region import Region

_MOST_PHOTOS = 10
_JPEG_QUALITY = 95
_SIGNATURE_BYTES = 64
_Place = Annotated[float, Meta(ge=-1000, le=2000)]  # a coordinate in a region, in pixels


class Photo(Struct, frozen=True):
    """The part of a frame around a face."""

    jpeg: bytes
    eyes: tuple[_Place, _Place, _Place, _Place]

    @classmethod
    def of(cls, region: Region) -> "Photo":
        left, right = region.eyes.tolist()
        jpeg = cv2.imencode(".jpg", region.pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1]
        return cls(jpeg.tobytes(), (left.real, left.imag, right.real, right.imag))

    def region(self) -> Region:
        return Region(load_photo(self.jpeg), np.array(self.eyes).view(complex))


Photos = Annotated[tuple[Photo, ...], Meta(max_length=_MOST_PHOTOS)]


class Enrol(Struct, frozen=True, tag=True):
    """Somebody at a door has typed their code. With neither photos nor a PIN, it only asks whether that is right."""

    id: str
    person: str
    code: Annotated[str, Meta(max_length=200)]
    photos: Photos = ()
    consent_text: Annotated[str, Meta(max_length=2 * MAX_CONSENT_TEXT)] = ""
    is_sure: bool = False  # the door is sure that the face was live
    pin: str | None = None


class Answered(Struct, frozen=True, tag=True):
    id: str
    answer: Answer


class Sit(Struct, frozen=True, tag=True):
    """An administrator wants photos from that door's camera. Asking again keeps the sitting alive."""

    id: str
    stop: bool = False


class Sitting(Struct, frozen=True, tag=True):
    id: str
    taken: int | None = None  # None until the door has begun
    hint: Hint | None = None
    photos: Photos = ()  # they are sent once they are all there
    problem: Annotated[str, Meta(max_length=1000)] | None = None


class Unlock(Struct, frozen=True, tag=True):
    """Without a `challenge` it only asks for one."""

    id: str
    challenge: str | None = None
    actor: str | None = None


class Unlocking(Struct, frozen=True, tag=True):
    id: str
    challenge: str | None = None  # it works once, and for a few seconds
    answer: UnlockAnswer | None = None


FromDoor = Enrol | Sitting | Unlocking
FromOwner = Answered | Sit | Unlock
_FROM_DOOR = msgspec.msgpack.Decoder(FromDoor)
_FROM_OWNER = msgspec.msgpack.Decoder(FromOwner)


def seal_for_owner(message: FromDoor, invitation: Invitation, owner: bytes) -> bytes:
    """`owner` is the public key that its heads give for this."""
    once = X25519PrivateKey.generate()
    public = once.public_key().public_bytes_raw()
    content = _agreed(once, owner, public).seal(msgspec.msgpack.encode(message), "call")
    return Keys(invitation.key).seal(public + content, "call to the owner")


def open_from_door(sealed: bytes, ours: Ownership, door: str) -> FromDoor | None:
    with suppress(ValueError, msgspec.DecodeError):
        if boxed := ours.key_of(door).unseal(sealed, "call to the owner"):
            public = boxed[:KEY_BYTES]
            message: FromDoor = _FROM_DOOR.decode(
                _agreed(ours.opener, public, public).unseal(boxed[KEY_BYTES:], "call") or b""
            )
            return message
    return None


def seal_for_door(message: FromOwner, ours: Ownership, door: str) -> bytes:
    content = msgspec.msgpack.encode(message)
    return ours.key_of(door).seal(ours.signer.sign(f"call {door}".encode() + content) + content, "call to a door")


def open_from_owner(sealed: bytes, invitation: Invitation) -> FromOwner | None:
    with suppress(InvalidSignature, msgspec.DecodeError):
        if plain := Keys(invitation.key).unseal(sealed, "call to a door"):
            signature = plain[:_SIGNATURE_BYTES]
            content = plain[_SIGNATURE_BYTES:]
            Ed25519PublicKey.from_public_bytes(invitation.owner_key).verify(
                signature, f"call {invitation.door}".encode() + content
            )
            message: FromOwner = _FROM_OWNER.decode(content)
            return message
    return None


def _agreed(private: X25519PrivateKey, other: bytes, sender: bytes) -> Keys:
    return Keys(hashlib.sha256(private.exchange(X25519PublicKey.from_public_bytes(other)) + sender).digest())
