"""Counts of how often something passed, by its kind."""

from collections import Counter
from collections.abc import Iterable


class Tally:
    def __init__(self, parts: Iterable["Tally"] = ()) -> None:
        self.passed, self.tried = Counter[str](), Counter[str]()
        for part in parts:
            self.passed.update(part.passed)
            self.tried.update(part.tried)

    def add(self, kind: str, passed: object) -> None:
        self.passed[kind] += bool(passed)
        self.tried[kind] += 1

    def share(self, *kinds: str) -> float:
        """Over all the kinds whose names begin with one of these."""
        chosen = [each for each in self.tried if each.startswith(kinds)]
        return sum(self.passed[each] for each in chosen) / sum(self.tried[each] for each in chosen)

    def table(self) -> str:
        rows = ((kind, self.passed[kind], self.tried[kind]) for kind in sorted(self.tried))
        return "\n".join(f"  {kind:64}{passed:5} of {tried:5} ({passed / tried:.2%})" for kind, passed, tried in rows)
