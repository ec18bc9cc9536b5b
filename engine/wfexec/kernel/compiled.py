"""A program compiled into tables and closures. Nothing here changes during a run.

The fields under "Traits" allow short cuts. Their defaults are true of anything, and `compile/traits.py` finds better
ones for a simulation.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from wfexec.kernel.steps import GENERAL, StepTable
from wfsl.composing.recipes import Goal
from wfsl.model.declarations import Contingency
from wfsl.model.program import Program
from wfsl.model.rules import Rule
from wfsl.model.sites import SiteSpec
from wfsl.model.terms import Terms
from wfsl.model.wards import Ward
from wfsl.types import Type
from wfsl.values import Value

Evaluator = Callable[[Any], Value]  # of a `Scope`
Reads = tuple[tuple[str, str, str], ...]  # what an expression reads: a kind, a name, and perhaps a field
Assigned = list[tuple[str, Evaluator]]
HISTORY = "@history"
_KINDS_THAT_WAIT = ("wait", "wait signal", "human", "workflow", "compose")


def locals_of(*evaluators: Evaluator | None) -> set[str]:
    """Gives the task's own names that they read, with `HISTORY` if they ask what has happened in the case."""
    return {name for evaluator in evaluators for name in getattr(evaluator, "locals", ())}


def reads_of(*evaluators: Evaluator | None) -> Reads:
    return tuple(dict.fromkeys(read for evaluator in evaluators for read in getattr(evaluator, "reads", ())))


@dataclass(eq=False, slots=True)
class StateTable:
    """A structure, as tables."""

    initial: str
    phases: dict[str, str]
    successors: dict[str, tuple[str, ...]]
    onward: dict[str, tuple[str, ...]]
    ahead: dict[str, frozenset[str]]  # every state that may yet be entered from each
    success: tuple[str, ...]
    failure: tuple[str, ...]
    is_drawn: bool  # by a user; only then does an output named `next` choose the way
    is_simple: bool
    holds_pledges: bool  # until it ends, rather than committing after each operation
    marks_enough: bool  # as a `for each` task does; `phases` and `ahead` then count that among its states


@dataclass(eq=False, slots=True)
class CompiledInput:
    name: str
    type: Type
    value: Evaluator | None
    folder: str
    is_optional: bool = False  # its default is `none`
    reads_inputs: bool = False  # the default of a top-level task or a workflow, which may read those before it
    is_per_copy: bool = False
    is_real: bool = False  # by its own type, or by that of what it names
    is_checked_already: bool = False  # it only passes on a value that is known to have its type

    @property
    def reads(self) -> Reads:
        return reads_of(self.value)


@dataclass(eq=False, slots=True)
class CompiledOperation:
    kind: str  # an operation's keyword, `workflow`, or `nothing`
    folder: str
    text: str = ""
    value: Evaluator | None = None
    assignments: list[tuple[str, Evaluator, bool]] = field(default_factory=list)  # True: a later one reads it
    workflow: str = ""
    is_external: bool = False
    is_last: bool = True
    reads: Reads = ()

    @property
    def is_instant(self) -> bool:
        return not self.is_external and self.kind not in _KINDS_THAT_WAIT


@dataclass(eq=False, slots=True)
class CompiledStandIn:
    takes: Evaluator | None = None
    gives: list[tuple[str, Evaluator, bool]] = field(default_factory=list)  # True: a later one reads it
    fails: list[tuple[Evaluator, str]] = field(default_factory=list)
    stream: str = ""  # of its faults
    emits: Evaluator | None = None
    burns: Evaluator | None = None
    holds: Evaluator | None = None
    goes_on: bool = False  # the operation touches nothing, and follows it


@dataclass(eq=False, slots=True)
class CompiledCheck:
    name: str
    holds: Evaluator
    text: str
    names: list[str]  # the inputs and outputs that it reads
    outputs: frozenset[str]


@dataclass(eq=False, slots=True)
class CompiledForEach:
    variable: str
    items: Evaluator
    is_input: bool


@dataclass(eq=False, slots=True)
class CompiledGoal:
    ports: Goal
    facts: list[tuple[str, str, Evaluator]]  # of an input or an output
    branches: dict[str, Contingency]


@dataclass(eq=False, slots=True)
class CompiledTask:
    name: str  # empty for the running workflow itself, once its planner is asked
    ward: Ward
    states: StateTable
    inputs: list[CompiledInput]
    outputs: dict[str, Type]
    operations: dict[str, CompiledOperation]
    settings: dict[str, Evaluator]
    each: CompiledForEach | None = None
    file_names: dict[str, Evaluator | None] = field(default_factory=dict)
    checks: list[CompiledCheck] = field(default_factory=list)
    sets: Assigned = field(default_factory=list)
    env: Assigned = field(default_factory=list)
    headers: Assigned = field(default_factory=list)
    carry: list[str] = field(default_factory=list)
    claims: tuple[tuple[str, int], ...] = ()  # all that it needs or keeps
    keeps: tuple[tuple[str, int], ...] = ()
    releases: tuple[tuple[str, int | None], ...] = ()
    site: str | None = None
    origins: tuple[str, ...] = ()  # the top-level tasks among its layers
    goal: CompiledGoal | None = None
    starts_externally: bool = False
    file_inputs: list[str] = field(default_factory=list)
    untyped_inputs: list[str] = field(default_factory=list)
    real_inputs: list[str] = field(default_factory=list)
    is_stateful: bool = False
    reads: dict[str, Reads] = field(default_factory=dict)  # by input; with no name, those of its `for each`
    set_reads: Reads = ()
    stand_ins: dict[str, CompiledStandIn] = field(default_factory=dict)  # by state
    escalations: list[tuple[Evaluator, Evaluator]] = field(default_factory=list)  # how near the deadline, and to what
    # Filled in as the workflow's rules are compiled.
    leaves: dict[str, list[Leaf]] = field(default_factory=dict)
    gated: frozenset[str] = frozenset()
    downstream: tuple[CompiledTask, ...] = ()  # all that what it emits may lead to
    has_resting_guard: bool = False  # a `while` names one of its final states
    targeted_by: list[CompiledRule] = field(default_factory=list)
    is_ordered: bool = False  # one of its leaves is
    working_state: str = ""  # its only one, if it is a plain task: queued, then at work with no gate, and then done
    # Traits
    steps: StepTable = GENERAL
    is_looked_up: bool = True  # something asks for its live activations
    keeps_its_scope: bool = True  # it may read a name after it has been enabled
    holds_one_unit: bool = False  # of one pool, whenever it holds anything
    works_only_once: bool = False  # so it has no outputs before its result
    is_instant: bool = False  # it may end in the step in which it starts
    starts_unobserved: bool = False  # no rule hears that it is enabled or has started
    starts_quietly: bool = False  # and its start only draws a duration and sets a timer
    ends_unobserved: bool = False  # its success concerns only the rules that name it


@dataclass(eq=False, slots=True)
class Leaf:
    """`start`, a signal, or some states of one task. Its tokens go to a slot of `parent`, or else open the rule."""

    rule: CompiledRule
    parent: Join | None
    slot: int
    task: CompiledTask | None = None
    states: frozenset[str] = frozenset()
    signal: Evaluator | None = None
    is_ordered: bool = False  # its tokens wait for those of older activations
    is_kept: bool = False  # under a `once`, so that its tokens are never spent


@dataclass(eq=False, slots=True)
class Join:
    """A gate that holds tokens. An `or` holds none, so its operands simply share their parent's slot."""

    rule: CompiledRule
    parent: Join | None
    slot: int
    kind: str  # and, of, some of, times, up to
    count: int
    texts: list[str]  # of each slot
    kept: frozenset[int]  # the slots under `once`
    path: tuple[int, ...]  # through the operands of the trigger
    feeds: list[list[Leaf | Join]] = field(default_factory=list)  # of each slot


@dataclass(eq=False, slots=True)
class CompiledTarget:
    kind: str  # task, state, enough, cancel, end, stop, fail
    task: CompiledTask | None
    state: str
    arguments: Assigned
    reads: dict[str, Reads] = field(init=False)

    def __post_init__(self) -> None:
        self.reads = {name: reads for name, value in self.arguments if (reads := reads_of(value))}


@dataclass(eq=False, slots=True)
class CompiledBranch:
    index: int
    targets: list[CompiledTarget]
    condition: Evaluator | None
    chance: Evaluator | None
    is_else: bool
    after: Evaluator | None
    at_time: Evaluator | None


@dataclass(eq=False, slots=True)
class CompiledRule:
    index: int
    source: Rule
    stream: str  # of its chances
    branches: list[CompiledBranch] = field(default_factory=list)
    only_while: tuple[CompiledTask, str] | None = None
    named: frozenset[str] = frozenset()  # the tasks in its trigger
    roots: list[Leaf | Join] = field(default_factory=list)
    leaves: list[Leaf] = field(default_factory=list)
    joins: list[Join] = field(default_factory=list)  # inner ones first
    spends_claims: bool = False  # it may take the token of a failure or of a stream
    # Traits
    steps: StepTable = GENERAL
    carries_values: bool = True


@dataclass(eq=False, slots=True)
class CompiledWorkflow:
    name: str
    folder: str
    inputs: list[CompiledInput]
    variables: dict[str, CompiledInput]
    outputs: list[CompiledInput]
    resources: Assigned
    line_of: Callable[[Rule], int]
    only: CompiledTask | None = None  # it has no rules, and is there to run this one task for a planner or a monitor
    tasks: dict[str, CompiledTask] = field(default_factory=dict)
    rules: list[CompiledRule] = field(default_factory=list)
    start_leaves: list[Leaf] = field(default_factory=list)
    signal_leaves: list[Leaf] = field(default_factory=list)
    lookahead_joins: list[Join] = field(default_factory=list)  # the joins that ask what can still come
    has_rounds: bool = False  # it has an `n of`
    has_streams: bool = False  # a rule takes emitted values
    # Traits
    steps: StepTable = GENERAL
    may_recur: bool = True


@dataclass(eq=False, slots=True)
class CompiledStep:
    kind: str
    text: str
    target: str  # what it runs or uses, or the site that it moves to
    assignments: Assigned
    value: Evaluator | None
    folder: str


@dataclass(eq=False, slots=True)
class CompiledRemedy:
    key: str  # the same in every version of a policy, until more than its budget is edited
    text: str
    place: str
    kinds: frozenset[str]
    condition: Evaluator | None
    budget: int
    steps: list[CompiledStep]


@dataclass(eq=False, slots=True)
class TaskPolicy:
    """What all planners together say of one task."""

    checks: list[CompiledCheck]
    remedies: dict[str, CompiledRemedy]  # in the order in which they are tried
    settable: dict[str, CompiledInput]
    allowances: frozenset[str]  # those of `settable` that are no inputs
    readable: frozenset[str]  # the allowances and monitors that nothing hides


@dataclass(eq=False, slots=True)
class CompiledMonitor:
    period: Evaluator
    condition: Evaluator | None
    steps: list[CompiledStep]


@dataclass(eq=False, slots=True)
class CompiledPolicy:
    """One version of all the planners and monitors, with what they run. A task's part is compiled when it is needed."""

    program: Program
    flows: dict[str, CompiledWorkflow]  # those that the program lacks
    library: CompiledWorkflow | None  # every task that a plan may have, if anything composes
    subtasks: dict[str, CompiledWorkflow]  # by the name that a step runs or uses
    wrappers: dict[str, CompiledWorkflow]  # for each workflow that has a planner
    monitors: dict[str, CompiledWorkflow]  # by monitor; the only task of each stands for it
    resources: Assigned
    sites: dict[str, SiteSpec]
    groups: dict[str, tuple[str, ...]]  # with their sites, cheapest first
    terms_for: Callable[[str], Terms]  # a run's own site
    has_offers: bool
    secrets: list[str]
    has_checks: bool
    can_signal: bool  # a monitor may, so a run that awaits a signal is not at rest
    for_task: Callable[[CompiledTask], TaskPolicy]
    monitors_of: Callable[[str], dict[str, CompiledMonitor]]


@dataclass(eq=False, slots=True)
class CompiledProgram:
    flows: dict[str, CompiledWorkflow]
    policy: CompiledPolicy  # the file's own
    updated_policy: Callable[[str, dict[str, str]], CompiledPolicy]  # with a separate policy's path and texts
    # Traits
    steps: StepTable = GENERAL
    has_joint_claims: bool = True  # a task needs more than one unit of one resource
    has_ranks: bool = True  # a task has a priority or a deadline
