"""A secret key, and what is done with it."""

import hmac
import os
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from edge.errors import StoreError

KEY_BYTES = 32
NONCE_BYTES = 12


class Keys:
    def __init__(self, secret: bytes) -> None:
        self.secret = secret
        self._cipher = AESGCM(hmac.digest(secret, b"encryption", "sha256"))
        self._signing = hmac.digest(secret, b"signing", "sha256")

    @classmethod
    def read(cls, path: Path) -> "Keys":
        if not path.exists():
            raise StoreError(f"the key {path} is missing, and the people cannot be read without it: put it back")
        with path.open("rb") as file:
            secret = file.read(KEY_BYTES + 1)
        if len(secret) != KEY_BYTES:
            raise StoreError(f"the key {path} is damaged: put back its copy")
        return cls(secret)

    def seal(self, content: bytes, owner: str, nonce: bytes | None = None) -> bytes:
        """Bound to its owner, so that one person's sealed template does not open as another's.

        Give a `nonce` only with a key that seals nothing else.
        """
        nonce = nonce or os.urandom(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, content, owner.encode())

    def unseal(self, sealed: bytes, owner: str) -> bytes | None:
        """Gives None if it is damaged, or is not that owner's."""
        try:
            return self._cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], owner.encode())
        except (InvalidTag, ValueError, TypeError):
            return None

    def sign(self, text: str) -> bytes:
        return hmac.digest(self._signing, text.encode(errors="surrogatepass"), "sha256")

    def signer(self, purpose: str) -> hmac.HMAC:
        """Gives a signer for content that comes in parts."""
        return hmac.new(hmac.digest(self.secret, purpose.encode(), "sha256"), digestmod="sha256")
