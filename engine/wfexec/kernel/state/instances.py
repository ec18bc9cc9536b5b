"""Defines cases, workflow instances, and the scope in which an expression is evaluated."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from wfexec.kernel.inlining import inline, inline_value
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.kernel.compiled import Baulking, CompiledRule, CompiledTask, CompiledWorkflow, Join, Leaf
    from wfexec.kernel.faults import Fault
    from wfexec.kernel.recording.statistics import TaskLog
    from wfexec.kernel.state.activations import Activation
    from wfexec.kernel.state.composition import Composition, PlanStepState
    from wfexec.kernel.state.kernel_state import KernelState
    from wfexec.kernel.state.queue_rules import Block
    from wfexec.kernel.state.resources import Pool
    from wfexec.kernel.state.streams import Actor, Credit
    from wfexec.kernel.state.tokens import Delay, GateState, Token
    from wfexec.kernel.steps import Step

# The activation is the one that took the units. There is none if a simulated case took them before time 0.
KeptUnits = tuple["Pool", int, "Activation | None"]


@inline
@dataclass(eq=False, slots=True)
class Case:
    """One passage through the top-level workflow. It holds what its instances share at every depth."""

    number: int
    began: float = 0.0
    root: Instance | None = None
    # the top-level workflow's instance; it is `root` unless a wrapper has been put around it
    main: Instance | None = None
    kept: tuple[KeptUnits, ...] = ()  # the resources that it `keeps`, oldest first
    blocks: tuple[Block, ...] = ()
    # Signals
    mailbox: dict[str, deque[Values]] = field(default_factory=dict)  # the signals that nothing has taken yet
    waiters: dict[str, dict[int, Activation]] = field(default_factory=dict)  # the tasks that wait for each signal
    # the rules that wait for each signal
    listeners: dict[str, dict[Instance, list[Leaf]]] = field(default_factory=dict)
    # In a simulation
    waited: float = 0.0
    timings: dict[str, float] = field(default_factory=dict)
    unserved_since: float | None = None  # when it gave up or was sent away, unless a resource has served it since
    unserved_at: Activation | None = None  # whose queue it then left
    baulked: Baulking | None = None  # what it then turned away from
    served_until: float = 0.0  # when a resource last stopped working on it; kept only if rules can cancel
    # These two tell a measure why the case never came to a task.
    setbacks: tuple[tuple[CompiledTask, bool], ...] = ()  # what did not succeed, and whether it gave up queueing
    choices: tuple[tuple[CompiledWorkflow, CompiledRule, list[int]], ...] = ()  # each with the branches taken


@inline
@dataclass(eq=False, slots=True)
class Instance:
    """One execution of a workflow, with its own variables, tokens and activations."""

    kernel: KernelState
    flow: CompiledWorkflow
    case: Case
    parent: Activation | None
    values: Values  # inputs and variables
    counts: list[int]  # how many of its activations have each status
    depth: int = 0
    names: tuple[str, str] | None = None  # its prefix and its address, once something has asked for them
    live: dict[int, Activation] = field(default_factory=dict)
    live_by_task: dict[CompiledTask, dict[int, Activation]] = field(default_factory=dict)  # oldest first
    pools: dict[str | CompiledTask, Pool] = field(default_factory=dict)  # its own resources, and its tasks' limits
    last_outputs: dict[str, Values] = field(default_factory=dict)  # the outputs of each task's latest success
    latest: dict[CompiledTask, str] = field(default_factory=dict)  # the final state in which each task last ended
    runs: dict[tuple[str, str], int] = field(default_factory=dict)  # how often each task has entered each state
    # Tokens
    gates: dict[Join, GateState] = field(default_factory=dict)
    # tokens that wait for those of older activations
    early: dict[CompiledTask, dict[Leaf, list[tuple[int, int, Token]]]] = field(default_factory=dict)
    delays: dict[int, Delay] = field(default_factory=dict)
    # Its end
    results: Values | None = None  # set once `end` is reached
    fault: Fault | None = None
    first_failure: Fault | None = None  # handled or not
    failed: tuple[Activation, ...] = ()  # the activations whose failure no rule has handled
    committing_copies: tuple[Activation, ...] = ()  # copies that were committing when their `for each` was cancelled
    cannot_retry: bool = False  # the failure cannot be retried, as when its own rules caused it
    awaits_retry: bool = False  # it has been reopened after a failure, and starts no work until it is retried
    is_stopping: bool = False
    is_closed: bool = False
    is_under_review: bool = False
    # Recursion
    outermost: Instance | None = None  # the first instance of its workflow
    recursive_count: int = 0  # the open instances of which it is the outermost
    # Repairs
    returns_to: Step | None = None  # the step that takes its result, if a planner or a monitor has started it
    repair_depth: int = 0
    subtask: int = 0  # tells one such instance from the next
    # Placement and composition
    site: str | None = None  # for its tasks that name none
    origins: tuple[str, ...] = ()  # the top-level tasks that it runs inside
    plan_step: PlanStepState | None = None  # the step of a plan that it runs inside
    composition: Composition | None = None  # set if its tasks are the steps of a plan
    # Signals and streams
    signals: dict[str, list[Leaf]] | None = None
    paused: dict[Activation, None] = field(default_factory=dict)  # the generators whose buffers are full
    actors: dict[CompiledTask, Actor] = field(default_factory=dict)
    # Temporary files
    temporary_files: dict[int, list[str]] | None = None  # by the activation that has made them
    work_at_last_look: tuple[int, ...] = ()  # what was under way when they were last looked over
    # Recording
    last_by: dict[str, int] = field(default_factory=dict)  # the activation that gave each of `last_outputs`
    set_by: dict[str, int] = field(default_factory=dict)  # the activation that last set each variable
    logs: dict[CompiledTask, TaskLog] | None = None

    @property
    def prefix(self) -> str:
        """The text with which the paths of its tasks begin."""
        return (self.names or self._compute_names())[0]

    @property
    def address(self) -> str:
        """The prefix, with the index of each `for each` copy."""
        return (self.names or self._compute_names())[1]

    def activations(self) -> list[Activation]:
        """Returns the live activations, oldest first."""
        return [self.live[id] for id in sorted(self.live)]

    @inline
    def request_review(self) -> None:
        """Schedules a check of whether the instance has come to rest."""
        if not self.is_under_review:
            self.is_under_review = True
            self.kernel.reviews.append(self)

    def _compute_names(self) -> tuple[str, str]:
        """Computes `names`, outer instances first. It uses a loop, since they may be nested thousands deep."""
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
    """The values that an expression can read: those of its instance, of its rule's tokens, and of its task."""

    instance: Instance
    local: Values
    rule: CompiledRule | None = None
    token_outputs: dict[str, Values] | None = None  # the outputs in the tokens that opened the rule, by task
    rounds: dict[Join, int] | None = None  # which opening of each `n of` this work follows from
    origins: Sequence[tuple[Any, ...]] = ()  # each token's task and activation, and its number in a stream
    credits: tuple[Credit, ...] = ()

    @inline
    def with_local(self, local: Values) -> Scope:
        return Scope(self.instance, local, self.rule, self.token_outputs, self.rounds, self.origins, self.credits)
