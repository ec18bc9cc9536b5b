"""How the engine says no."""

from collections.abc import Iterator
from contextlib import contextmanager


class Refusal(Exception):
    """A request cannot be carried out. The message names the cause."""

    has_changed_nothing = True


class MixedVersions(Refusal):
    """Finished work has used a version that work still to come would not. The run goes on by `redo` or `keep`."""


class Cancelled(Exception):
    """The caller has asked a simulation to stop."""


@contextmanager
def about(place: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{place}: {refusal}") from None
