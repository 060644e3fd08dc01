"""PINs are hashed under a key of their own, which the doors of a site share. It opens nothing else."""

from edge.store.database import Database
from edge.store.hashing import hash_secret, matches
from edge.store.keys import Keys

_NAME = "PIN key"
_OF_FORMAT_1 = "$argon2"  # how a hash under the store's own key begins


def pin_keys(db: Database) -> Keys:
    return Keys(db.keys.unseal(db.get(_NAME), _NAME) or db.keys.sign(_NAME))


def set_pin_keys(db: Database, secret: bytes) -> None:
    db.set(_NAME, db.keys.seal(secret, _NAME))


def hash_pin(db: Database, pin: str) -> str:
    return f"site{hash_secret(pin_keys(db), pin)}"


def works_at_every_door(hashed: str) -> bool:
    return not hashed.startswith(_OF_FORMAT_1)


def pin_matches(db: Database, hashed: str, pin: str) -> bool:
    return matches(pin_keys(db) if works_at_every_door(hashed) else db.keys, hashed.removeprefix("site"), pin)
