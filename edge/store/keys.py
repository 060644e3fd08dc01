"""The door's secret key, in a file of its own, and what is done with it."""

import hmac
import os
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from edge.errors import StoreError
from edge.files import write_atomically

_KEY_BYTES, _NONCE_BYTES = 32, 12


class Keys:
    def __init__(self, secret: bytes) -> None:
        self._cipher = AESGCM(hmac.digest(secret, b"encryption", "sha256"))
        self._signing = hmac.digest(secret, b"signing", "sha256")

    @classmethod
    def read(cls, path: Path, *, create: bool) -> "Keys":
        if create and not path.exists():
            write_atomically(path, os.urandom(_KEY_BYTES), 0o600)
        if not path.exists():
            raise StoreError(f"the key {path} is missing, and the people cannot be read without it: put it back")
        secret = path.read_bytes()
        if len(secret) != _KEY_BYTES:
            raise StoreError(f"the key {path} is damaged: put back its copy")
        return cls(secret)

    def seal(self, content: bytes, owner: str) -> bytes:
        """Bound to its owner, so that one person's sealed template does not open as another's."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, content, owner.encode())

    def unseal(self, sealed: bytes, owner: str) -> bytes:
        try:
            return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], owner.encode())
        except (InvalidTag, ValueError, TypeError) as error:
            raise StoreError(f"the stored {owner} is damaged: enrol the person again, or restore a backup") from error

    def sign(self, text: str) -> bytes:
        return hmac.digest(self._signing, text.encode(errors="surrogatepass"), "sha256")
