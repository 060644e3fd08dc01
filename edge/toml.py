"""Reads a TOML file of settings, in which a misspelt key is an error."""

import tomllib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import inspect

from edge.errors import DataError
from edge.files import read_at_most

MAX_BYTES = 2**20

S = TypeVar("S")


def read_settings(path: Path, kind: type[S]) -> S:
    content = read_at_most(path, MAX_BYTES)
    if content is None:
        raise DataError(f"{path} is too large for a settings file: the limit is 1 MB")
    try:
        typed = tomllib.loads(content.decode("utf-8-sig"))
        return msgspec.convert(_respelt(typed, inspect.type_info(kind)), kind, strict=False)
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text, as TOML must be: save it as UTF-8") from error
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise DataError(f"{path}: {str(error).replace('`$.', '`')}") from error


def _respelt(value: object, kind: inspect.Type) -> object:
    """A choice among fixed words may be typed in any letter case."""
    match value, kind:
        case str(word), inspect.LiteralType(values=choices):
            return next((each for each in choices if str(each).casefold() == word.casefold()), word)
        case _, inspect.UnionType(types=members):
            if isinstance(value, str) and inspect.BoolType() in members:
                with suppress(msgspec.ValidationError):
                    return msgspec.convert(value, bool, strict=False)
            for member in members:
                value = _respelt(value, member)
        case list(items), inspect.VarTupleType(item_type=item):
            return [_respelt(each, item) for each in items]
        case dict(table), inspect.StructType(fields=fields):
            return table | {f.name: _respelt(table[f.name], f.type) for f in fields if f.name in table}
    return value
