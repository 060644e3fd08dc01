"""PINs and the administrators' passwords, hashed with Argon2id."""

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from edge.store.keys import Keys

_HASHER = PasswordHasher(time_cost=3, memory_cost=19 * 1024, parallelism=1)  # what a Pi can spare


def hash_secret(keys: Keys, secret: str) -> str:
    """The door's key goes in too: six digits would not hold out for long in a stolen backup."""
    return _HASHER.hash(keys.sign(f"secret {secret}"))


def matches(keys: Keys, hashed: str, secret: str) -> bool:
    try:
        return _HASHER.verify(hashed, keys.sign(f"secret {secret}"))
    except (VerificationError, InvalidHashError):
        return False
