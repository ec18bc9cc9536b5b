"""Holds the state of generators and of stateful tasks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wfexec.kernel.launch import Launch
    from wfexec.kernel.state.activations import Activation


@dataclass(eq=False, slots=True)
class Credit:
    """Counts one emitted value against its generator's buffer, as long as tokens, delays or activations hold it."""

    emitter: Activation
    holds: int = 0


@dataclass(eq=False, slots=True)
class Actor:
    """The kernel's record of a stateful task's object."""

    id: int
    calls: int = 0
    last_by: int = 0  # the activation that made its latest call
    site: str = ""  # where its latest call ran


class StreamFields:
    """An activation's fields for a generator or a stateful task."""

    emitted: int = 0
    digest: int = 0  # of all that it has emitted
    buffer: int = 0
    outstanding: int = 0  # how many of its values still count against its buffer
    to_emit: int | None = None  # how many values its stand-in will emit in all
    is_unblocked: bool = False  # it may emit one more value despite a backlog downstream
    is_stream: bool = False
    call: Launch | None = None  # the call of a stateful task's object, until the task succeeds
