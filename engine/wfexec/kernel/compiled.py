"""Defines the tables and closures into which a program is compiled. Nothing here changes during a run.

The fields under "Traits" allow optimisations. Their defaults are safe for any program, and `compile/traits.py` finds
tighter values for a simulation.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wfexec.kernel.steps import GENERAL, StepTable
from wfsl.composition.plans import Goal
from wfsl.model.declarations import Contingency
from wfsl.model.policy_scope import PolicyTarget
from wfsl.model.program import Program
from wfsl.model.rules import Rule
from wfsl.model.sharing import SharingTerms
from wfsl.model.sites import SiteSpec
from wfsl.model.task_graph import Node, TaskGraph
from wfsl.types import Type
from wfsl.values import Value

Evaluator = Callable[[Any], Value]  # a compiled expression, which takes a `Scope`
Reads = tuple[tuple[str, str, str], ...]  # what an expression reads: a kind, a name, and perhaps a field
Assigned = list[tuple[str, Evaluator]]
Claims = tuple[tuple[str, int], ...]  # an amount of each of some resources
PASSED_OVER = -1  # stands among the indices of a rule's branches for taking none
HISTORY = "@history"
_KINDS_THAT_WAIT = ("wait", "wait signal", "human", "workflow", "compose")


def locals_of(*evaluators: Evaluator | None) -> set[str]:
    """Returns the task-local names that these expressions read, and `HISTORY` if they ask about the past or queues."""
    return {name for evaluator in evaluators for name in getattr(evaluator, "locals", ())}


def reads_of(*evaluators: Evaluator | None) -> Reads:
    """Returns the outputs, variables and signals that these expressions read, each once."""
    return tuple(dict.fromkeys(read for evaluator in evaluators for read in getattr(evaluator, "reads", ())))


@dataclass(eq=False, slots=True)
class StateTable:
    """The states and transitions of a task's structure, as lookup tables."""

    initial: str
    phases: dict[str, str]  # the `Phase` of each state
    successors: dict[str, tuple[str, ...]]
    onward: dict[str, tuple[str, ...]]  # the successors of each state, without the failure states
    ahead: dict[str, frozenset[str]]  # every state that may yet be entered from each
    success: tuple[str, ...]
    failure: tuple[str, ...]
    is_user_defined: bool  # a user declared it; only then does an output named `next` choose the next state
    is_simple: bool
    defers_commit: bool  # transactions stay pending until the task ends, instead of committing after each operation
    marks_enough: bool  # it belongs to a `for each` task, so `phases` and `ahead` count `enough` as a state


@dataclass(eq=False, slots=True)
class CompiledInput:
    """An input, a variable or a workflow's output, with the expression that gives its value."""

    name: str
    type: Type
    value: Evaluator | None
    folder: str
    is_optional: bool = False  # its default is `none`
    # its value is the default of a top-level task or a workflow, which may read earlier inputs
    reads_inputs: bool = False
    is_per_copy: bool = False  # it depends on the item of a `for each`
    is_real: bool = False  # its own type is `real`, or that of the value that it names is
    is_checked_already: bool = False  # it only passes on a value that is known to have its type

    @property
    def reads(self) -> Reads:
        return reads_of(self.value)


@dataclass(eq=False, slots=True)
class CompiledOperation:
    """The operation that a task runs in one state."""

    kind: str  # an operation's keyword, `workflow`, or `nothing`
    folder: str
    text: str = ""
    value: Evaluator | None = None
    # True: a later assignment reads this one
    assignments: list[tuple[str, Evaluator, bool]] = field(default_factory=list)
    workflow: str = ""
    is_external: bool = False  # it runs at a site, outside the kernel
    is_last: bool = True  # no later state has an operation, failure states aside
    reads: Reads = ()

    @property
    def is_instant(self) -> bool:
        return not self.is_external and self.kind not in _KINDS_THAT_WAIT


@dataclass(eq=False, slots=True)
class CompiledStandIn:
    """The stand-in for a task's operation in one state."""

    takes: Evaluator | None = None
    gives: list[tuple[str, Evaluator, bool]] = field(default_factory=list)  # True: a later output reads this one
    fails: list[tuple[Evaluator, str]] = field(default_factory=list)
    stream: str = ""  # the name of the random stream for its faults
    emits: Evaluator | None = None
    burns: Evaluator | None = None
    holds: Evaluator | None = None
    operation_follows: bool = False  # the real operation has no side effects, so it still runs afterwards


@dataclass(eq=False, slots=True)
class CompiledCheck:
    """A condition that a task's result must satisfy."""

    name: str
    holds: Evaluator
    text: str
    names: list[str]  # the inputs and outputs that it reads
    outputs: frozenset[str]


@dataclass(eq=False, slots=True)
class CompiledForEach:
    """The `for each` line of a task."""

    variable: str
    items: Evaluator
    is_input: bool  # the item is passed to the operation, even if no input has its name


class ClaimOption(NamedTuple):
    """One of the combinations of resources with which a task can start."""

    claims: Claims  # all that it needs or keeps
    keeps: Claims


@dataclass(eq=False, slots=True)
class CompiledBatch:
    """The `batch` line of a task."""

    size: Evaluator
    within: Evaluator | None


@dataclass(eq=False, slots=True)
class CompiledSetup:
    """The `setup` line of a task."""

    time: Evaluator  # it may read the kind of work that came before as `previous`
    kind: Evaluator | None
    resources: tuple[str, ...]  # in the order written; the first that the task holds is the one that is set up


@dataclass(eq=False, slots=True)
class CompiledGoal:
    """The inputs and the wanted outputs of a composed task, with its fallback branches."""

    ports: Goal
    facts: list[tuple[str, str, Evaluator]]  # the port, the fact's name, and its value
    branches: dict[str, Contingency]


@dataclass(eq=False, slots=True)
class CompiledTask:
    """A task of one workflow, merged with the top-level tasks that it uses."""

    name: str  # empty for the wrapper that lets a planner repair the top-level workflow
    policy_target: PolicyTarget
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
    temporary: list[str] = field(default_factory=list)  # the names of outputs
    interpreter_folder: str = ""  # where the path in its `interpreter` starts
    claims: Claims = ()  # all that it needs or keeps; with an `or`, this is the first of its options
    keeps: Claims = ()
    options: tuple[ClaimOption, ...] = ()  # in the order in which they are tried
    batch: CompiledBatch | None = None
    setup: CompiledSetup | None = None
    preempts: bool = False
    blocks: bool = False
    has_queue_rules: bool = False  # features/queue_rules.py makes its requests for resources
    releases: tuple[tuple[str, int | None], ...] = ()
    site: str | None = None
    origins: tuple[str, ...] = ()  # the top-level tasks among its layers
    goal: CompiledGoal | None = None
    starts_externally: bool = False  # its first operation runs at a site, so it needs a job slot to start
    file_inputs: list[str] = field(default_factory=list)
    untyped_inputs: list[str] = field(default_factory=list)
    real_inputs: list[str] = field(default_factory=list)
    is_stateful: bool = False
    reads: dict[str, Reads] = field(default_factory=dict)  # by input; under "", what its `for each` reads
    set_reads: Reads = ()
    stand_ins: dict[str, CompiledStandIn] = field(default_factory=dict)  # by state
    # how long before the deadline, and the new priority
    escalations: list[tuple[Evaluator, Evaluator]] = field(default_factory=list)
    # Filled in as the workflow's rules are compiled.
    leaves: dict[str, list[Leaf]] = field(default_factory=dict)  # by state, the parts of triggers that name it
    gated: frozenset[str] = frozenset()  # the states that it may enter only when a rule enables them
    has_resting_guard: bool = False  # a `while` names one of its final states
    targeted_by: list[CompiledRule] = field(default_factory=list)
    is_ordered: bool = False  # one of its leaves is ordered
    working_state: str = ""  # set only for a plain task, which queues, works in this one ungated state, and ends
    # Traits
    steps: StepTable = GENERAL
    is_looked_up: bool = True  # something asks for its live activations
    keeps_its_scope: bool = True  # it may evaluate an expression after it has been enabled
    may_be_interrupted: bool = True
    baulking: Baulking | None = None  # if a case that fails here baulks
    holds_one_unit: bool = False  # whenever it holds anything, that is one unit of one pool
    works_only_once: bool = False  # it has a single operation and emits nothing, so it has no outputs before its result
    is_instant: bool = False  # it may end in the step in which it starts
    starts_unobserved: bool = False  # no rule hears that it is enabled or has started
    starts_quietly: bool = False  # it starts unobserved, and its start only draws a duration and sets a timer
    ends_unobserved: bool = False  # its success concerns only the rules that name it


@dataclass(eq=False, slots=True)
class Leaf:
    """An operand of a trigger: `start`, a signal, or some states of one task.

    Its tokens go to a slot of the join `parent`, or open the rule if there is none.
    """

    rule: CompiledRule
    parent: Join | None
    slot: int
    task: CompiledTask | None = None
    states: frozenset[str] = frozenset()
    signal: Evaluator | None = None
    senders: tuple[CompiledTask, ...] = ()  # the tasks that may send its signal, if some join looks ahead
    is_ordered: bool = False  # its tokens wait for those of older activations
    is_kept: bool = False  # under a `once`, so that its tokens are never spent


@dataclass(eq=False, slots=True)
class Join:
    """A part of a trigger that waits for several tokens, with a slot for each operand.

    An `or` holds no tokens, so it has no `Join`, and its operands share their parent's slot.
    """

    rule: CompiledRule
    parent: Join | None
    slot: int
    kind: str  # and, of, some of, times, up to
    count: int
    texts: list[str]  # the source text of each slot
    kept: frozenset[int]  # the slots under `once`
    path: tuple[int, ...]  # the operand indices that lead from the top of the trigger to it
    feeds: list[list[Leaf | Join]] = field(default_factory=list)  # what delivers tokens to each slot


@dataclass(eq=False, slots=True)
class CompiledTarget:
    """One thing that a rule enables or cancels."""

    kind: str  # task, state, enough, cancel, end, stop, fail
    task: CompiledTask | None
    state: str
    arguments: Assigned
    reads: dict[str, Reads] = field(init=False)

    def __post_init__(self) -> None:
        self.reads = {name: reads for name, value in self.arguments if (reads := reads_of(value))}


@dataclass(eq=False, slots=True)
class CompiledBranch:
    """One alternative of a choice. A rule that is no choice has a single branch."""

    index: int
    targets: list[CompiledTarget]
    condition: Evaluator | None
    chance: Evaluator | None
    is_else: bool
    after: Evaluator | None
    at_time: Evaluator | None


@dataclass(frozen=True, eq=False, slots=True)
class Baulking:
    """What a case does without if it turns away from a queue."""

    avoided: frozenset[CompiledTask]
    served_by: frozenset[CompiledTask]  # the tasks that serve it after all, if it gets a resource there


@dataclass(eq=False, slots=True)
class CompiledRule:
    """A rule, with its trigger as a tree of joins and leaves."""

    index: int
    source: Rule
    stream: str  # the name of the random stream for its chances
    branches: list[CompiledBranch] = field(default_factory=list)
    only_while: tuple[CompiledTask, str] | None = None
    named: frozenset[str] = frozenset()  # the tasks in its trigger
    roots: list[Leaf | Join] = field(default_factory=list)
    leaves: list[Leaf] = field(default_factory=list)
    joins: list[Join] = field(default_factory=list)  # inner ones first
    takes_failures_or_streams: bool = False  # it may take the token of a failure or of an emitted value
    # Traits
    steps: StepTable = GENERAL
    carries_values: bool = True  # its tokens may hold outputs
    baulking: dict[int, Baulking] | None = None  # for the branches by which a case baulks, or for `PASSED_OVER`


@dataclass(eq=False, slots=True)
class CompiledWorkflow:
    """A workflow, with its tasks and rules."""

    name: str
    folder: str
    inputs: list[CompiledInput]
    variables: dict[str, CompiledInput]
    outputs: list[CompiledInput]
    resources: Assigned
    line_of: Callable[[Rule], int]
    sole_task: CompiledTask | None = (
        None  # set if it has no rules, and exists to run this task for a planner or a monitor
    )
    queue_limits: dict[str, Evaluator] = field(default_factory=dict)  # of its own resources
    tasks: dict[str, CompiledTask] = field(default_factory=dict)
    rules: list[CompiledRule] = field(default_factory=list)
    graph: TaskGraph = field(default_factory=TaskGraph)  # its nodes are keys of `tasks` and indexes of `rules`
    start_leaves: list[Leaf] = field(default_factory=list)
    signal_leaves: list[Leaf] = field(default_factory=list)
    lookahead_joins: list[Join] = field(default_factory=list)  # the joins that ask what can still come
    has_rounds: bool = False  # it has an `n of`
    has_streams: bool = False  # a rule takes emitted values
    # By the node of the graph that reads them, each a task and an output; see features/temporary_files.py.
    outputs_read: dict[Node, set[tuple[str, str]]] = field(default_factory=dict)
    # Traits
    steps: StepTable = GENERAL
    may_recur: bool = True  # an instance of it may run inside another


@dataclass(eq=False, slots=True)
class CompiledStep:
    """One step of a remedy or a monitor."""

    kind: str
    text: str
    target: str  # what it runs or uses, or the site that it moves to
    assignments: Assigned
    value: Evaluator | None
    folder: str


@dataclass(eq=False, slots=True)
class CompiledRemedy:
    """One `on` line of a planner."""

    key: str  # identifies it across versions of a policy, as long as only its budget is edited
    text: str
    location: str  # its file and line
    kinds: frozenset[str]
    condition: Evaluator | None
    budget: int
    steps: list[CompiledStep]


@dataclass(eq=False, slots=True)
class TaskPolicy:
    """The checks and remedies that apply to one task, gathered from all planners."""

    checks: list[CompiledCheck]
    remedies: dict[str, CompiledRemedy]  # in the order in which they are tried
    settable: dict[str, CompiledInput]  # what a remedy may `set`
    allowances: frozenset[str]  # the names in `settable` that are not inputs, such as `memory`
    readable: frozenset[str]  # the allowances and monitors that no other name shadows


@dataclass(eq=False, slots=True)
class CompiledMonitor:
    """A monitor, compiled for the workflow that it watches."""

    period: Evaluator
    condition: Evaluator | None
    steps: list[CompiledStep]


@dataclass(eq=False, slots=True)
class CompiledPolicy:
    """One version of the planners, monitors and sites. The part for each task is compiled on demand."""

    program: Program
    flows: dict[str, CompiledWorkflow]  # the workflows that only the policy file declares
    library: CompiledWorkflow | None  # holds every task that a plan may use; None if no task is composed
    subtasks: dict[str, CompiledWorkflow]  # by the name that a step runs or uses
    wrappers: dict[str, CompiledWorkflow]  # for each workflow that has a planner, a workflow that runs it as a task
    monitors: dict[str, CompiledWorkflow]  # by monitor, a workflow whose sole task represents it
    resources: Assigned
    queue_limits: dict[str, Evaluator]
    sites: dict[str, SiteSpec]
    groups: dict[str, tuple[str, ...]]  # the sites of each group, cheapest first
    terms_for: Callable[[str], SharingTerms]  # takes the run's own site
    has_offers: bool
    secrets: list[str]
    has_checks: bool
    can_signal: bool  # a monitor may, so a run that awaits a signal is not at rest
    for_task: Callable[[CompiledTask], TaskPolicy]
    monitors_of: Callable[[str], dict[str, CompiledMonitor]]


@dataclass(eq=False, slots=True)
class CompiledProgram:
    """A whole program, ready for the kernel to run."""

    flows: dict[str, CompiledWorkflow]
    policy: CompiledPolicy  # the policy in the program's own files
    updated_policy: Callable[[str, dict[str, str]], CompiledPolicy]  # compiles a policy file, given its path and texts
    params: list[CompiledInput]
    # Traits
    steps: StepTable = GENERAL
    has_joint_claims: bool = True  # some task needs more than a single unit of a single resource
    tracks_holders: bool = True  # a reservation or an interruption may ask who holds a resource
    has_queue_rules: bool = True  # some task has
    has_ranks: bool = True  # a task has a priority or a deadline
    has_cancelling: bool = True  # a rule cancels a task or stops a workflow
