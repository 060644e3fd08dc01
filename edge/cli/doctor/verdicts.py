"""A check returns what it found in words, or raises one of these or any FacelatchError."""

from edge.errors import FacelatchError


class Advice(Exception):
    """The part works, and could be better."""


class Failure(FacelatchError):
    """A failure that needs another remedy than the part's usual one."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.remedy = remedy
