"""Marks what the specialiser may look into. The marks change nothing about what the code does."""

from types import CodeType
from typing import Any, TypeVar

_Marked = TypeVar("_Marked")

INLINED_CODE: set[CodeType] = set()
INLINED_CLASSES: set[type] = set()
VALUE_CLASSES: set[type] = set()
HARMLESS_FUNCTIONS: set[Any] = set()
PURE_FUNCTIONS: set[Any] = {abs, bool, enumerate, float, frozenset, isinstance, len, max, min, range, tuple, type, zip}


def inline(marked: _Marked) -> _Marked:
    """Marks a function, or a dataclass's constructor, as lying on the path of a plain task.

    Such a function keeps to simple statements, and returns from no loop whose length is known only in a run.
    """
    if isinstance(marked, type):
        INLINED_CLASSES.add(marked)
    else:
        INLINED_CODE.add(marked.__code__)  # type: ignore[attr-defined]
    return marked


def inline_value(marked: _Marked) -> _Marked:
    """Marks a dataclass whose objects never change and have no identity, so that one is made only if it is kept."""
    VALUE_CLASSES.add(marked)  # type: ignore[arg-type]
    return marked


def harmless(marked: _Marked) -> _Marked:
    """Marks a function that assigns no attribute which an inlined function reads."""
    HARMLESS_FUNCTIONS.add(marked)
    return marked


def pure(marked: _Marked) -> _Marked:
    """Marks a function whose result follows from its arguments alone, so that it may be called ahead of time."""
    PURE_FUNCTIONS.add(marked)
    return marked


def always_true(value: _Marked) -> _Marked:
    """Gives the value, and tells the specialiser that it is an object which is never false."""
    return value


def alike(value: _Marked, other: _Marked) -> _Marked:
    """Gives the value, and tells the specialiser that all the facts of the other object hold of it too."""
    return value
