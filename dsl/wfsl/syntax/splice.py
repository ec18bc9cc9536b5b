"""One replacement in a text."""

from bisect import bisect_left
from typing import NamedTuple


class Splice(NamedTuple):
    start: int
    end: int
    text: str

    def applied_to(self, whole: str) -> str:
        return whole[: self.start] + self.text + whole[self.end :]


def difference(old: str, new: str) -> Splice:
    """The one splice that keeps as much of the beginning and the end as it can."""
    shorter = min(len(old), len(new))
    start = bisect_left(range(shorter), True, key=lambda at: old[: at + 1] != new[: at + 1])
    kept = bisect_left(range(shorter - start), True, key=lambda at: old[-at - 1 :] != new[-at - 1 :])
    return Splice(start, len(old) - kept, new[start : len(new) - kept])
