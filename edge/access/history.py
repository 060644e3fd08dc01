"""Which changes a record descends from. Two versions of it can thereby tell an ancestor from a fork."""

from collections.abc import Iterable

from msgspec import Struct

WHOLE = "*"
"""The aspect that every change stamps."""

_REMEMBERED = 100  # changes of one aspect; an older ancestor is taken for a fork, which gives less access


class History(Struct, frozen=True, omit_defaults=True):
    """Each change has a random number, its stamp. A revision from before stamps were kept is its own stamp."""

    root: int = 0  # the last such revision
    stamps: dict[str, tuple[int, ...]] = {}  # the stamps by aspect, the latest last
    disputed: tuple[str, ...] = ()  # the aspects in which two histories disagreed, until an administrator has looked

    def latest(self, aspect: str) -> int:
        return self.stamps.get(aspect, (self.root,))[-1]

    def knows(self, aspect: str, stamp: int) -> bool:
        return stamp <= self.root or stamp in self.stamps.get(aspect, ())

    def stamped(self, aspects: Iterable[str], stamp: int) -> "History":
        """A change to an aspect ends any dispute about it."""
        changed = {aspect: _recent([*self.stamps.get(aspect, ()), stamp]) for aspect in (*aspects, WHOLE)}
        return History(self.root, self.stamps | changed, tuple(each for each in self.disputed if each not in changed))

    def joined(self, other: "History", aspect: str) -> tuple[int, ...]:
        """The stamps of both, with the latest of each at the end, where they are remembered longest."""
        ours = self.stamps.get(aspect, ())
        theirs = other.stamps.get(aspect, ())
        return _recent([*theirs[:-1], *ours[:-1], *theirs[-1:], *ours[-1:]])


def _recent(stamps: list[int]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(reversed(stamps)))[:_REMEMBERED][::-1]
