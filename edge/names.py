"""People's names as they are typed, and the plurals of nouns."""

import re
import unicodedata

from edge.errors import FacelatchError

MAX_NAME = 200

# Letters whose marks Unicode does not set apart, and the signs that stand between a name's parts.
_PLAIN = str.maketrans(
    dict(zip("\u00f8\u0142\u0111\u00f0\u0127\u0131", "olddhi", strict=True))
    | {"\u00e6": "ae", "\u0153": "oe", "\u00fe": "th", "'": "", "\u2019": "", "-": " ", ",": " "}
)


def clean_name(name: str) -> str:
    """Gives one spelling for the ways in which keyboards compose the same letters."""
    cleaned = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(cleaned) <= MAX_NAME or any(unicodedata.category(c) in ("Cc", "Cs") for c in cleaned):
        raise FacelatchError(f"a name needs 1 to {MAX_NAME} characters and no control codes, not {name[:40]!r}")
    return cleaned


def plain_words(text: str) -> list[str]:
    """Gives the words as somebody would type them in a hurry: without capitals or accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    kept = "".join(each for each in letters if unicodedata.category(each) not in ("Mn", "Cf", "Cs") and each != "\0")
    return kept.casefold().translate(_PLAIN).split()


def sort_key(name: str) -> str:
    """Accents and capitals count only between names that are otherwise the same, and 9 comes before 10."""
    plain = re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), " ".join(plain_words(name)))
    return f"{plain}\n{name}"


def plural(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"
