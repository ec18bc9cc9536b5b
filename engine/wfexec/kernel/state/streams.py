"""The state of generators, and of stateful tasks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wfexec.kernel.messages import Launch
    from wfexec.kernel.state.activations import Activation


@dataclass(eq=False, slots=True)
class Credit:
    """One emitted value, for as long as tokens, delays or activations hold it."""

    emitter: Activation
    holds: int = 0


@dataclass(eq=False, slots=True)
class Actor:
    id: int
    calls: int = 0
    last_by: int = 0
    site: str = ""  # of its latest call


class StreamFields:
    emitted: int = 0
    digest: int = 0  # of all that it has emitted
    buffer: int = 0
    outstanding: int = 0  # of its values, those that still count against its buffer
    to_emit: int | None = None  # by its stand-in
    is_unblocked: bool = False
    is_stream: bool = False
    call: Launch | None = None  # of a stateful task's object, until the task succeeds
