"""People's names, as they are typed."""

import unicodedata

from edge.errors import FacelatchError

MAX_NAME = 200


def clean_name(name: str) -> str:
    """One spelling for the ways in which keyboards compose the same letters."""
    cleaned = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(cleaned) <= MAX_NAME or any(unicodedata.category(c) in ("Cc", "Cs") for c in cleaned):
        raise FacelatchError(f"a name needs 1 to {MAX_NAME} characters and no control codes, not {name[:40]!r}")
    return cleaned
