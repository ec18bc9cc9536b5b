"""Holds the state of a `for each` task. One activation is the parent, and a copy of it works on each item."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wfexec.kernel.inlining import inline
from wfsl.values import Value, Values

if TYPE_CHECKING:
    from wfexec.kernel.state.activations import Activation


@inline
@dataclass(eq=False, slots=True)
class MultiInstance:
    """The items and the copies of a `for each` activation."""

    items: list[Value]
    needed: int  # how many copies must succeed
    stops_early: bool
    has_enough: bool = False  # enough copies have succeeded, and the rules have been told
    live: dict[int, Activation] = field(default_factory=dict)
    failed: dict[int, Activation] = field(default_factory=dict)
    # The outputs of the copies that have passed each state. All successes are under the first success state.
    passed: dict[str, dict[int, Values]] = field(default_factory=dict)
    names: list[str] | None = None  # of the items, once the journal has asked for one


class ForEachFields:
    """An activation's fields for a `for each` task."""

    for_each_parent: Activation | None = None  # set on a copy
    index: int = 0
    copies: MultiInstance | None = None  # set on the parent
