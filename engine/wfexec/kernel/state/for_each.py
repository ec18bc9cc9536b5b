"""The state of a `for each` task. One activation is the whole, and one more works on each item."""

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
    items: list[Value]
    needed: int
    stops_early: bool
    has_enough: bool = False  # and the rules have been told
    live: dict[int, Activation] = field(default_factory=dict)
    failed: dict[int, Activation] = field(default_factory=dict)
    passed: dict[str, dict[int, Values]] = field(default_factory=dict)  # by state; successes share the first's name


class ForEachFields:
    whole: Activation | None = None  # of a copy
    index: int = 0
    copies: MultiInstance | None = None  # of the whole
