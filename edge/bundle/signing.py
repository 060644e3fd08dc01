"""Ed25519 signatures of bundles. The signature covers the manifest, which holds every file's SHA-256."""

from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from edge.bundle.reader import Bundle
from edge.errors import BundleError
from edge.files import read_at_most, write_atomically

MAX_KEY_BYTES = 2**16


def make_keys(path: Path) -> Path:
    """Writes the private key there and the public one beside it, whose path it returns."""
    public = path.with_name(f"{path.name}.pub")
    if path.exists() or public.exists():
        raise BundleError(f"{path} or {public} exists already, and a key is never overwritten")
    key = Ed25519PrivateKey.generate()
    write_atomically(path, key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()), 0o600)
    write_atomically(public, public_pem(key.public_key()))
    return public


def public_pem(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo)


def read_private_key(path: Path) -> Ed25519PrivateKey:
    content = _read_key_file(path)
    try:
        key = pem.load_pem_private_key(content, None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise BundleError(f"{path} is not an unencrypted Ed25519 private key: facelatch bundle keygen makes one")
    return key


def read_public_key(path: Path) -> Ed25519PublicKey:
    content = _read_key_file(path)
    try:
        key = pem.load_pem_public_key(content)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise BundleError(f"{path} is not an Ed25519 public key in PEM form, such as the .pub file of bundle keygen")
    return key


def _read_key_file(path: Path) -> bytes:
    content = read_at_most(path, MAX_KEY_BYTES)
    if content is None:
        raise BundleError(f"{path} is too large to be a key: those of facelatch bundle keygen have about 120 bytes")
    return content


def check_signature(bundle: Bundle, key: Path, name: str) -> None:
    if not bundle.signature:
        raise BundleError(f"the bundle {name} is not signed: export it with --sign KEY")
    try:
        read_public_key(key).verify(bundle.signature, bundle.text)
    except InvalidSignature:
        raise BundleError(f"the bundle {name} is not signed by the key that this door trusts") from None
