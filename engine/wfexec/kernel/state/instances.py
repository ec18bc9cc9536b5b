"""A case is one run of the top workflow. An instance is one run of any workflow, with its own tokens and variables."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from wfexec.kernel.inlining import inline, inline_value
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.kernel.compiled import CompiledRule, CompiledTask, CompiledWorkflow, Join, Leaf
    from wfexec.kernel.messages import Fault
    from wfexec.kernel.recording.statistics import TaskLog
    from wfexec.kernel.state.activations import Activation
    from wfexec.kernel.state.composition import Composition, PlanStepState
    from wfexec.kernel.state.kernel_state import KernelState
    from wfexec.kernel.state.resources import Pool
    from wfexec.kernel.state.streams import Actor, Credit
    from wfexec.kernel.state.tokens import Delay, Gate, Token
    from wfexec.kernel.steps import Step


@inline
@dataclass(eq=False, slots=True)
class Case:
    """What is shared at every depth of one top-level instance."""

    number: int
    began: float = 0.0
    root: Instance | None = None
    main: Instance | None = None  # the same, or what runs inside it once the workflow's own planner is asked
    kept: tuple[tuple[Pool, int], ...] = ()
    # Signals
    mailbox: dict[str, deque[Values]] = field(default_factory=dict)
    waiters: dict[str, dict[int, Activation]] = field(default_factory=dict)
    listeners: dict[str, dict[Instance, list[Leaf]]] = field(default_factory=dict)
    # In a simulation
    waited: float = 0.0
    timings: dict[str, float] = field(default_factory=dict)


@inline
@dataclass(eq=False, slots=True)
class Instance:
    kernel: KernelState
    flow: CompiledWorkflow
    case: Case
    parent: Activation | None
    values: Values  # inputs and variables
    counts: list[int]  # of its activations, by their status
    depth: int = 0
    names: tuple[str, str] | None = None  # its prefix and its address, once something has asked for them
    live: dict[int, Activation] = field(default_factory=dict)
    live_by_task: dict[CompiledTask, dict[int, Activation]] = field(default_factory=dict)  # oldest first
    pools: dict[str | CompiledTask, Pool] = field(default_factory=dict)  # its own resources, and its tasks' limits
    last: dict[str, Values] = field(default_factory=dict)  # the outputs of each task's latest success
    latest: dict[CompiledTask, str] = field(default_factory=dict)  # the final state in which each task last ended
    runs: dict[tuple[str, str], int] = field(default_factory=dict)  # by task and state
    # Tokens
    gates: dict[Join, Gate] = field(default_factory=dict)
    early: dict[CompiledTask, dict[Leaf, list[tuple[int, int, Token]]]] = field(default_factory=dict)
    delays: dict[int, Delay] = field(default_factory=dict)
    # Its end
    results: Values | None = None  # set once `end` is reached
    fault: Fault | None = None
    first_failure: Fault | None = None  # handled or not
    failed: tuple[Activation, ...] = ()
    stragglers: tuple[Activation, ...] = ()  # copies that were committing when their `for each` was cancelled
    is_broken: bool = False  # its own rules have failed it, rather than a task
    is_stopping: bool = False
    is_closed: bool = False
    is_under_review: bool = False
    # Recursion
    outermost: Instance | None = None  # the first instance of its workflow
    recursive: int = 0  # the open instances of which it is the outermost
    # Repairs
    returns_to: Step | None = None  # the step that takes its result, if a planner or a monitor has started it
    repair_depth: int = 0
    subtask: int = 0  # tells one such instance from the next
    # Placement and composition
    site: str | None = None  # of its tasks that name none
    origins: tuple[str, ...] = ()  # the top-level tasks that it is inside of
    plan_step: PlanStepState | None = None  # that it is inside of
    composition: Composition | None = None  # if its tasks are the steps of a plan
    # Signals and streams
    signals: dict[str, list[Leaf]] | None = None
    paused: dict[Activation, None] = field(default_factory=dict)  # generators
    actors: dict[CompiledTask, Actor] = field(default_factory=dict)
    # Recording
    last_by: dict[str, int] = field(default_factory=dict)  # the activation behind each of `last`
    set_by: dict[str, int] = field(default_factory=dict)  # and behind each variable
    logs: dict[CompiledTask, TaskLog] | None = None

    @property
    def prefix(self) -> str:
        """What the paths of its tasks begin with."""
        return (self.names or self._name())[0]

    @property
    def address(self) -> str:
        """The prefix, with the index of each `for each` copy."""
        return (self.names or self._name())[1]

    def activations(self) -> list[Activation]:
        """Gives the live ones, oldest first."""
        return [self.live[id] for id in sorted(self.live)]

    @inline
    def request_review(self) -> None:
        if not self.is_under_review:
            self.is_under_review = True
            self.kernel.reviews.append(self)

    def _name(self) -> tuple[str, str]:
        """Names those above it first, in a loop, since they may be thousands."""
        unnamed = [self]
        while (parent := unnamed[-1].parent) and parent.instance.names is None:
            unnamed.append(parent.instance)
        for instance in reversed(unnamed):
            parent = instance.parent
            names = (f"{parent.path}/", f"{parent.address}/") if parent and parent.task.name else ("", "")
            instance.names = names
        return names


@inline_value
@dataclass(eq=False, slots=True)
class Scope:
    """What an expression reads: its instance, the tokens that opened its rule, and the names of its task."""

    instance: Instance
    local: Values
    rule: CompiledRule | None = None
    seen: dict[str, Values] | None = None  # the outputs in those tokens, by task
    rounds: dict[Join, int] | None = None  # which opening of each `n of` this work follows from
    origins: Sequence[tuple[Any, ...]] = ()  # of each token: its task, its activation, and which of a stream it was
    credits: tuple[Credit, ...] = ()

    @inline
    def with_local(self, local: Values) -> Scope:
        return Scope(self.instance, local, self.rule, self.seen, self.rounds, self.origins, self.credits)
