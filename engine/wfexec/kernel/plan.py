"""A program compiled into tables and closures. Nothing here changes during a run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from wfsl.model.rules import Rule
from wfsl.model.types import Type
from wfsl.values import Value

Evaluator = Callable[[Any], Value]  # of a `Scope`
Assigned = list[tuple[str, Evaluator]]


@dataclass(eq=False, slots=True)
class Shape:
    """A structure, as tables."""

    initial: str
    phases: dict[str, str]
    successors: dict[str, tuple[str, ...]]
    onward: dict[str, tuple[str, ...]]
    ahead: dict[str, frozenset[str]]  # every state that may yet be entered from each
    success: tuple[str, ...]
    failure: tuple[str, ...]
    is_drawn: bool  # by a user; only then does an output named `next` choose the way


@dataclass(eq=False, slots=True)
class InputPlan:
    name: str
    type: Type
    value: Evaluator | None
    folder: str
    is_optional: bool = False  # its default is `none`
    reads_inputs: bool = False  # the default of a top-level task or a workflow, which may read those before it
    is_per_copy: bool = False


@dataclass(eq=False, slots=True)
class OperationPlan:
    kind: str  # an operation's keyword, `workflow`, or `nothing`
    folder: str
    text: str = ""
    value: Evaluator | None = None
    assignments: list[tuple[str, Evaluator, bool]] = field(default_factory=list)  # True: later ones may read it
    workflow: str = ""
    is_external: bool = False
    is_last: bool = True


@dataclass(eq=False, slots=True)
class CheckPlan:
    name: str
    holds: Evaluator
    text: str
    names: list[str]  # the inputs and outputs that it reads
    outputs: frozenset[str]


@dataclass(eq=False, slots=True)
class EachPlan:
    variable: str
    items: Evaluator
    is_input: bool


@dataclass(eq=False, slots=True)
class TaskPlan:
    name: str
    shape: Shape
    inputs: list[InputPlan]
    outputs: dict[str, Type]
    operations: dict[str, OperationPlan]
    settings: dict[str, Evaluator]
    each: EachPlan | None = None
    file_names: dict[str, Evaluator | None] = field(default_factory=dict)
    checks: list[CheckPlan] = field(default_factory=list)
    sets: Assigned = field(default_factory=list)
    env: Assigned = field(default_factory=list)
    claims: tuple[tuple[str, int], ...] = ()  # all that it needs or keeps
    keeps: tuple[tuple[str, int], ...] = ()
    releases: tuple[tuple[str, int | None], ...] = ()
    site: str | None = None
    starts_externally: bool = False
    # Filled in as the workflow's rules are compiled.
    leaves: dict[str, list[Leaf]] = field(default_factory=dict)
    gated: frozenset[str] = frozenset()
    has_resting_guard: bool = False  # a `while` names one of its final states
    targeted_by: list[RulePlan] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Leaf:
    """`start`, a signal, or some states of one task. Its tokens go to a slot of `parent`, or else open the rule."""

    rule: RulePlan
    parent: Join | None
    slot: int
    task: TaskPlan | None = None
    states: frozenset[str] = frozenset()
    signal: Evaluator | None = None
    is_ordered: bool = False  # its tokens wait for those of older activations


@dataclass(eq=False, slots=True)
class Join:
    """A gate that holds tokens. An `or` holds none, so its operands simply share their parent's slot."""

    rule: RulePlan
    parent: Join | None
    slot: int
    kind: str  # and, of, some of, times, up to
    count: int
    texts: list[str]  # of each slot
    kept: frozenset[int]  # the slots under `once`
    path: tuple[int, ...]  # through the operands of the trigger
    feeds: list[list[Leaf | Join]] = field(default_factory=list)  # of each slot


@dataclass(eq=False, slots=True)
class TargetPlan:
    kind: str  # task, state, cancel, end, stop, fail
    task: TaskPlan | None
    state: str
    arguments: Assigned


@dataclass(eq=False, slots=True)
class BranchPlan:
    index: int
    targets: list[TargetPlan]
    condition: Evaluator | None
    chance: Evaluator | None
    is_else: bool
    after: Evaluator | None
    at_time: Evaluator | None


@dataclass(eq=False, slots=True)
class RulePlan:
    index: int
    source: Rule
    stream: str  # of its chances
    branches: list[BranchPlan] = field(default_factory=list)
    only_while: tuple[TaskPlan, str] | None = None
    named: frozenset[str] = frozenset()  # the tasks in its trigger
    roots: list[Leaf | Join] = field(default_factory=list)
    leaves: list[Leaf] = field(default_factory=list)
    joins: list[Join] = field(default_factory=list)  # inner ones first


@dataclass(eq=False, slots=True)
class FlowPlan:
    name: str
    folder: str
    inputs: list[InputPlan]
    variables: dict[str, InputPlan]
    outputs: list[InputPlan]
    resources: Assigned
    tasks: dict[str, TaskPlan] = field(default_factory=dict)
    rules: list[RulePlan] = field(default_factory=list)
    start_leaves: list[Leaf] = field(default_factory=list)
    signal_leaves: list[Leaf] = field(default_factory=list)
    watchful: list[Join] = field(default_factory=list)  # the joins that ask what can still come


@dataclass(eq=False, slots=True)
class Plan:
    flows: dict[str, FlowPlan]
    resources: Assigned
    line_of: Callable[[Rule], int]
