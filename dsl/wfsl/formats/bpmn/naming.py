"""Readable names from labels, each used once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

from wfsl.edit.words import name_from, title_from

_LONGEST = 32
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_FILLERS = frozenset("a an the and or of to for in on at by with from about is".split())  # noqa: SIM905


class Names:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.casefold() for name in taken}
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))

    def name(self, label: str, fallback: str) -> str:
        return self._unused(name_from(_opening_words(label), fallback), "_")

    def title(self, label: str, fallback: str, ending: str = "") -> str:
        """The spelling of workflows and types."""
        return self._unused(title_from(_opening_words(label), fallback) + ending, "")

    def _unused(self, wish: str, joint: str) -> str:
        name = wish
        while name.casefold() in self._taken:
            name = f"{wish}{'_' if wish[-1].isdigit() else joint}{next(self._numbers[wish])}"
        self._taken.add(name.casefold())
        return name


def _opening_words(label: str) -> str:
    """A long label is cut between words, and not after one that only leads on."""
    words = "".join(
        c if f"a{c}".isidentifier() else "" if c in "'’" else " " for c in _HUMP.sub(" ", label[:200])
    ).split()
    kept = words[:1]
    for word in words[1:]:
        if len(" ".join([*kept, word])) > _LONGEST:
            while len(kept) > 1 and kept[-1].lower() in _FILLERS:
                kept.pop()
            break
        kept.append(word)
    # A name that is cut keeps the number which tells it from its siblings.
    return " ".join(kept + words[-1:] * (len(kept) < len(words) and words[-1].isdecimal()))
