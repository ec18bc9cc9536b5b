"""Strips a compiled program of its data, so that the kernel follows only the flow.

Work becomes a wait that never ends by itself, and the search decides whether each condition holds. All else, from gates
to cancelling, is left to the kernel.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.compiled import (
    ClaimOption,
    CompiledBranch,
    CompiledForEach,
    CompiledOperation,
    CompiledProgram,
    CompiledRule,
    CompiledTask,
    CompiledWorkflow,
    Evaluator,
    TaskPolicy,
)
from wfexec.soundness.full_buffers import generators_that_may_stall
from wfsl.model.declarations import Resource, Workflow
from wfsl.model.expressions import Expression
from wfsl.model.policy_scope import names_run_by_policies, standalone_target
from wfsl.model.program import Definition, Program, constant
from wfsl.model.rules import InState, Rule, Signal, leaves
from wfsl.model.structures import ENOUGH
from wfsl.model.task_properties import SETTINGS, TASK_PROPERTIES
from wfsl.types import ANY
from wfsl.values import Value

_NO_TASK_POLICY = TaskPolicy([], {}, {}, frozenset(), frozenset())
_PAUSE = CompiledOperation("wait", "", value=lambda scope: 1.0)
# `CompiledTask` has these fields under the same names as `Task`.
_IGNORED_FIELDS = {row.field for row in TASK_PROPERTIES.values() if row.soundness == "ignored"} - {"settings"}
_KEPT_IF_CONSTANT = [name for name, row in SETTINGS.items() if row.soundness == "kept if constant"]


@dataclass(slots=True)
class ScriptedConditions:
    """Decides the conditions that one move meets. It gives the answers in its `script`, and then False."""

    script: tuple[bool, ...] = ()
    asked: list[tuple[CompiledRule, bool]] = field(default_factory=list)

    def ask(self, rule: CompiledRule) -> bool:
        answer = len(self.asked) < len(self.script) and self.script[len(self.asked)]
        self.asked.append((rule, answer))
        return answer


class Abstraction:
    """The stripped form of one workflow.

    It includes the workflows inside it that interact with their surroundings. The others count as single tasks.
    """

    def __init__(self, program: Program, workflow: Workflow) -> None:
        self.program = program
        self.compiled = _without_repairs(compile_program(program))
        self.conditions = ScriptedConditions()
        self.flows: list[CompiledWorkflow] = [self.compiled.flows[workflow.name]]
        # The workflows of these compound tasks get searches of their own.
        self.explored_separately: dict[CompiledTask, Workflow] = {}
        self.owners: dict[CompiledWorkflow, list[CompiledTask]] = {}
        self.doubts: list[str] = []  # why a search that finds nothing proves nothing
        definitions = _definitions_within(program, workflow)
        self._sent = {name for inner in definitions for name in _signals(inner, "send")}
        awaited = {name for inner in definitions for name in _signals(inner, "wait signal")}
        self._awaited = awaited.union(*map(_signals_in_triggers, program.workflows_used_by(workflow)))
        self.outside_signals = (self._awaited - self._sent) | _sent_by_the_policy(program)
        self._scarce = _scarce_resources(program, workflow, definitions)
        self._withheld = self._withheld_resources(workflow, definitions)
        if self._sent and self._awaited and any(name.startswith("=") for name in self._sent | self._awaited):
            self.doubts.append("it computes the names of signals as it runs")
        for resource in _resources_around(program, workflow):
            if resource.name in self._scarce and resource.capacity and constant(resource.capacity) is None:
                self.doubts.append(f"the capacity of `{resource.name}` is computed, and was taken to be large enough")
            if resource.name in self._scarce and resource.queue_limit:
                self.doubts.append(f"the `queue` of `{resource.name}` has a limit, which the search leaves out")
        single_units = {one.name for one in _resources_around(program, workflow) if _capacity(one.capacity) == 1}
        for flow in self.flows:
            for generator in generators_that_may_stall(flow, single_units):
                cause = f"the values of `{generator.policy_target.title}` may wait for its end"
                self.doubts.append(f"{cause}, so it gets stuck if it emits more than its `buffer` holds")
            self._strip_flow(flow)
        self.is_queued = any(task.claims or "limit" in task.settings for task in self.tasks)
        self.longest_batch = max(
            (join.count for rule in self.rules for join in rule.joins if join.kind in ("times", "up to")), default=1
        )

    @property
    def tasks(self) -> Iterator[CompiledTask]:
        return (task for flow in self.flows for task in flow.tasks.values())

    @property
    def rules(self) -> Iterator[CompiledRule]:
        return (rule for flow in self.flows for rule in flow.rules)

    def _strip_flow(self, flow: CompiledWorkflow) -> None:
        declared = self.program.workflows[flow.name]
        flow.inputs = []
        flow.variables = {}
        flow.outputs = [replace(output, type=ANY) for output in flow.outputs if output.value is None]
        flow.queue_limits = {}
        flow.resources = [(resource.name, _fixed(_capacity(resource.capacity))) for resource in declared.resources]
        for task in flow.tasks.values():
            self._strip_task(task)
        for rule in flow.rules:
            written = (leaf for leaf in leaves(rule.source.trigger) if isinstance(leaf, Signal))
            for leaf, source in zip((leaf for leaf in rule.leaves if leaf.signal), written, strict=True):
                leaf.signal = _fixed(_signal_name(source.name))
            _script_conditions(rule, self.conditions)

    def _strip_task(self, task: CompiledTask) -> None:
        definition = task.policy_target.definition
        inner = definition.workflow
        interacts = self._interacts(definition)
        if inner and not interacts:
            self.explored_separately[task] = inner
        elif inner:
            flow = self.compiled.flows[inner.name]
            self.owners.setdefault(flow, []).append(task)
            if flow not in self.flows:
                self.flows.append(flow)
        if task.each and (interacts or self._copies_may_block(task)):
            self.doubts.append(f"the number of copies of `{task.policy_target.title}` affects other tasks")
        self._doubt_queue_rules(task)
        task.operations = dict(self._operations(task, interacts))
        task.settings = _settings(task, interacts)
        task.each = (
            CompiledForEach("copy", _fixed([0, 1]), is_input=False)
            if task.each and ENOUGH in _states_named(task)
            else None
        )
        for name in _IGNORED_FIELDS:
            setattr(task, name, [] if isinstance(getattr(task, name), list) else None)
        task.inputs = []
        task.outputs = {}
        task.reads = {}
        task.stand_ins = {}
        task.goal = None
        task.working_state = ""
        task.starts_externally = task.is_stateful = False
        self._strip_claims(task)

    def _doubt_queue_rules(self, task: CompiledTask) -> None:
        """Notes the rules that the search leaves out, if they may decide who gets a resource that can be withheld."""
        title = task.policy_target.title
        if task.blocks:
            self.doubts.append(f"`{title}` blocks its resources, which the search leaves out")
        if any(claim.resource in self._scarce for claim in task.policy_target.definition.claims):
            if task.preempts:
                self.doubts.append(f"`{title}` interrupts other tasks, which the search leaves out")
            if task.batch:
                self.doubts.append(f"`{title}` works in batches, which the search leaves out")

    def _copies_may_block(self, task: CompiledTask) -> bool:
        """Tells whether the copies of a `for each` could get stuck, or free a task, where a single one would not."""
        claims = task.policy_target.definition.claims
        return any(claim.resource in self._withheld for claim in claims) or (
            "limit" in task.settings and _waits_midway(task)
        )

    def _withheld_resources(self, workflow: Workflow, definitions: list[Definition]) -> set[str]:
        """Returns the resources whose return can depend on another task. Any other holder ends by itself."""
        flows = (self.compiled.flows[flow.name] for flow in self.program.workflows_used_by(workflow))
        gated = [task.policy_target.definition for flow in flows for task in flow.tasks.values() if _waits_midway(task)]
        holders = [*gated, *filter(self._interacts, definitions)]
        claims = [claim for definition in definitions for claim in definition.claims]
        withheld = {claim.resource for claim in claims if claim.verb != "needs"}
        return withheld | {claim.resource for holder in holders for claim in holder.claims}

    def _strip_claims(self, task: CompiledTask) -> None:
        """Keeps only the claims on scarce resources. An option that has none of those is always open."""
        options = [
            ClaimOption(tuple(claim for claim in option.claims if claim[0] in self._scarce), option.keeps)
            for option in task.options
        ]
        if any(not option.claims for option in options):
            options = [ClaimOption((), ())]
        task.options = tuple(options)
        task.claims, task.keeps = options[0] if options else ((), ())
        task.has_queue_rules = len(options) > 1
        task.blocks = task.preempts = False

    def _operations(self, task: CompiledTask, interacts: bool) -> Iterator[tuple[str, CompiledOperation]]:
        written = task.policy_target.definition.operations
        for state, onward in task.states.onward.items():
            real = task.operations.get(state)
            kind = real.kind if real else ""
            name = _signal_name(written[state][1].value) if real and state in written else ""
            if not task.states.ahead[state] or not (real or state in task.stand_ins or len(onward) > 1):
                continue
            if real and kind == "workflow" and interacts:
                yield state, real
                # In a real run, quick tasks can get in between the end inside and its own.
                yield from ((last, _PAUSE) for last in task.states.success)
            elif kind == "wait signal":
                yield state, CompiledOperation(kind, "", value=_fixed(name))
            else:  # `text` is the signal that it sends as it ends
                yield state, replace(_PAUSE, text=name if kind == "send" and name in self._awaited else "")

    def _interacts(self, definition: Definition) -> bool:
        """Tells whether a task, or anything inside it, shares a signal or a scarce resource with other tasks."""
        inside = _definitions_within(self.program, definition.workflow) if definition.workflow else []
        flows = self.program.workflows_used_by(definition.workflow) if definition.workflow else []
        names = {
            name
            for inner in (definition, *inside)
            for kind in ("send", "wait signal")
            for name in _signals(inner, kind)
        }
        claimed = {claim.resource for inner in inside for claim in inner.claims}
        return bool(
            names.union(*map(_signals_in_triggers, flows)) & self._sent & self._awaited or claimed & self._scarce
        )


def _without_repairs(compiled: CompiledProgram) -> CompiledProgram:
    """Removes planners and monitors from a program, since rules see nothing of a repair."""
    resources = [
        (resource.name, _fixed(_capacity(resource.capacity))) for resource in compiled.policy.program.resources.values()
    ]
    compiled.policy = replace(
        compiled.policy,
        wrappers={},
        monitors={},
        has_checks=False,
        resources=resources,
        queue_limits={},
        for_task=lambda task: _NO_TASK_POLICY,
    )
    compiled.params = []
    return compiled


def _script_conditions(rule: CompiledRule, conditions: ScriptedConditions) -> None:
    """Lets the search decide a rule's conditions and chances. A choice without `else` always takes some branch."""
    guarded = [branch for branch in rule.branches if branch.condition or branch.chance]
    must_take = rule.source.choice is not None and len(guarded) == len(rule.branches)

    def condition(branch: CompiledBranch) -> Evaluator:
        def holds(_: object) -> bool:
            earlier = conditions.asked[len(conditions.asked) - guarded.index(branch) :]
            is_last_chance = must_take and branch is guarded[-1] and not any(answer for _, answer in earlier)
            return is_last_chance or conditions.ask(rule)

        return holds

    for branch in rule.branches:
        branch.condition = condition(branch) if branch in guarded else None
        branch.chance = None
        branch.after = _fixed(1.0) if branch.after or branch.at_time else None
        branch.at_time = None
        for target in branch.targets:
            # An ending keeps the names of its outputs, so that the kernel notices one that no path has set.
            target.arguments = [(name, _fixed(0)) for name, _ in target.arguments if target.kind in ("end", "stop")]
            target.reads = {}


def _settings(task: CompiledTask, interacts: bool) -> dict[str, Evaluator]:
    definition = task.policy_target.definition
    settings: dict[str, Evaluator] = {
        name: _fixed(int(constant(definition.setting(name)) != 0))
        for name in ("enough", "at least")
        if name in task.settings
    }
    # A limit affects the flow only if the activations that it lets through can wait for other tasks.
    if (interacts or task.gated) and not task.each and isinstance(limit := constant(definition.setting("limit")), int):
        settings["limit"] = _fixed(limit)
    for name in _KEPT_IF_CONSTANT:
        if isinstance(value := constant(definition.setting(name)), int | float):
            settings[name] = _fixed(value)
    return settings


def _scarce_resources(program: Program, workflow: Workflow, definitions: list[Definition]) -> set[str]:
    """Returns the resources that could leave a task waiting for ever.

    Any other resource only delays work, and the search allows for delays anyway.
    """
    flows = program.workflows_used_by(workflow)
    declared = _resources_around(program, workflow)
    capacities = {resource.name: _capacity(resource.capacity) for resource in declared}
    observed = {name for flow in flows for rule in flow.rules for name in _held_midway(rule)}
    scarce = set()
    for definition in definitions:
        kinds = [operation.kind for _, operation in definition.operations.values()]
        waits = definition.workflow or "wait signal" in kinds
        for claim in definition.claims:
            is_too_much = (claim.count or 1) > capacities.get(claim.resource, 1)
            if waits or is_too_much or claim.verb != "needs" or definition.layers[0].name in observed:
                scarce.add(claim.resource)
    return scarce


def _waits_midway(task: CompiledTask) -> bool:
    """Tells whether a task has a gate that it can reach after its start, while it holds its resources."""
    return any(
        not task.gated.isdisjoint(onward)
        for state, onward in task.states.onward.items()
        if state != task.states.initial
    )


def _resources_around(program: Program, workflow: Workflow) -> list[Resource]:
    own = (resource for flow in program.workflows_used_by(workflow) for resource in flow.resources)
    return [*program.resources.values(), *own]


def _held_midway(rule: Rule) -> Iterator[str]:
    """Yields the tasks that a rule may keep at a gate, or watch while they work."""
    watched = (leaf for leaf in (*leaves(rule.trigger), rule.only_while) if isinstance(leaf, InState))
    yield from (leaf.task.name for leaf in watched if leaf.state and leaf.state.name not in ("done", "failed"))
    yield from (target.name for target in rule.targets if target.state)


def _capacity(expression: Expression | None) -> int:
    """Returns a resource's capacity. One that is computed during the run is taken to be large enough."""
    size = constant(expression) if expression else 1
    return size if isinstance(size, int) else 10**9


def _definitions_within(program: Program, workflow: Workflow) -> list[Definition]:
    return [inner for flow in program.workflows_used_by(workflow) for inner in program.definitions_in(flow).values()]


def _states_named(task: CompiledTask) -> set[str]:
    targets = (target for rule in task.targeted_by for branch in rule.branches for target in branch.targets)
    return {*task.leaves, *(target.state for target in targets if target.task is task)}


def _signal_name(expression: Expression | None) -> str:
    """Returns a signal's name. A name that is computed is known by `=` and the text of its expression."""
    name = constant(expression)
    return name if isinstance(name, str) else f"={expression.at.text}" if expression else ""


def _signals(definition: Definition, kind: str) -> Iterator[str]:
    return (_signal_name(operation.value) for _, operation in definition.operations.values() if operation.kind == kind)


def _signals_in_triggers(workflow: Workflow) -> set[str]:
    triggers = (leaf for rule in workflow.rules for leaf in leaves(rule.trigger))
    return {_signal_name(leaf.name) for leaf in triggers if isinstance(leaf, Signal)}


def _sent_by_the_policy(program: Program) -> set[str]:
    subtasks = [standalone_target(program, name).definition for name in names_run_by_policies(program)]
    inside = [
        inner for subtask in subtasks if subtask.workflow for inner in _definitions_within(program, subtask.workflow)
    ]
    return {name for inner in (*subtasks, *inside) for name in _signals(inner, "send")}


def _fixed(value: Value) -> Evaluator:
    return lambda scope: value
