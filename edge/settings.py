"""Reads a TOML file of settings, in which a misspelt key is an error."""

from pathlib import Path
from typing import TypeVar

import msgspec

from edge.errors import DataError

MAX_BYTES = 2**20

S = TypeVar("S")


def read_settings(path: Path, kind: type[S]) -> S:
    import tomllib  # slow to import, and a command may have no settings to read

    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise DataError(f"{path} is too large for a settings file: the limit is 1 MB")
    try:
        return msgspec.convert(tomllib.loads(content.decode("utf-8-sig")), kind, strict=False)
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text, as TOML must be: save it as UTF-8") from error
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise DataError(f"{path}: {str(error).replace('`$.', '`')}") from error
