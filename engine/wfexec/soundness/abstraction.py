"""Strips a compiled program of its data, so that the kernel follows only the flow.

Work becomes a wait that never ends by itself, and a condition becomes a question to an oracle. All else, from gates to
cancelling, is left to the kernel.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.compiled import (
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
from wfsl.model.declarations import Workflow
from wfsl.model.expressions import Expression
from wfsl.model.program import Definition, Program, constant
from wfsl.model.rules import InState, Rule, Signal, leaves
from wfsl.model.structures import ENOUGH
from wfsl.model.wards import lone_ward, names_sent_for
from wfsl.values import Value

_NO_TASK_POLICY = TaskPolicy([], {}, {}, frozenset(), frozenset())
_PAUSE = CompiledOperation("wait", "", value=lambda scope: 1.0)


@dataclass(slots=True)
class Oracle:
    """It gives the answers in its script, and then false."""

    script: tuple[bool, ...] = ()
    asked: list[tuple[CompiledRule, bool]] = field(default_factory=list)

    def ask(self, rule: CompiledRule) -> bool:
        answer = len(self.asked) < len(self.script) and self.script[len(self.asked)]
        self.asked.append((rule, answer))
        return answer


class Abstraction:
    """Of one workflow, with those inside it that deal with their surroundings. The rest count as single tasks."""

    def __init__(self, program: Program, workflow: Workflow) -> None:
        self.program, self.plan, self.oracle = program, _without_repairs(compile_program(program)), Oracle()
        self.flows: list[CompiledWorkflow] = [self.plan.flows[workflow.name]]
        self.apart: dict[CompiledTask, Workflow] = {}  # the compound tasks whose insides are explored by themselves
        self.owners: dict[CompiledWorkflow, list[CompiledTask]] = {}
        self.doubts: list[str] = []  # why a search that finds nothing proves nothing
        definitions = _definitions_within(program, workflow)
        self._sent = {name for one in definitions for name in _signals(one, "send")}
        heard = {name for one in definitions for name in _signals(one, "wait signal")}
        self._heard = heard.union(*map(_overheard, program.workflows_used_by(workflow)))
        self.outside = (self._heard - self._sent) | _sent_by_the_policy(program)
        self._scarce = _scarce_resources(program, workflow, definitions)
        if self._sent and self._heard and any(name.startswith("=") for name in self._sent | self._heard):
            self.doubts.append("it works out the names of signals as it runs")
        for flow in self.flows:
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
        flow.inputs, flow.variables, flow.outputs = [], {}, []
        flow.resources = [(one.name, _fixed(_capacity(one.capacity))) for one in declared.resources]
        for task in flow.tasks.values():
            self._strip_task(task)
        for rule in flow.rules:
            written = (leaf for leaf in leaves(rule.source.trigger) if isinstance(leaf, Signal))
            for leaf, source in zip((leaf for leaf in rule.leaves if leaf.signal), written, strict=True):
                leaf.signal = _fixed(_signal_name(source.name))
            _free_choices(rule, self.oracle)

    def _strip_task(self, task: CompiledTask) -> None:
        definition = task.ward.definition
        inner, is_social = definition.workflow, self._is_social(definition)
        if inner and not is_social:
            self.apart[task] = inner
        elif inner:
            self.owners.setdefault(flow := self.plan.flows[inner.name], []).append(task)
            self.flows += [flow] * (flow not in self.flows)
        if task.each and is_social:
            self.doubts.append(f"how many copies `{task.ward.title}` has bears on the rest")
        task.operations = dict(self._operations(task, is_social))
        task.settings = _settings(task, is_social)
        task.each = (
            CompiledForEach("copy", _fixed([0, 1]), is_input=False)
            if task.each and ENOUGH in _states_named(task)
            else None
        )
        task.inputs, task.outputs, task.checks, task.sets, task.escalations = [], {}, [], [], []
        task.reads, task.stand_ins, task.goal = {}, {}, None
        task.working_state = ""
        task.starts_externally = task.is_stateful = False
        task.claims = tuple(claim for claim in task.claims if claim[0] in self._scarce)

    def _operations(self, task: CompiledTask, is_social: bool) -> Iterator[tuple[str, CompiledOperation]]:
        states, written = task.states, task.ward.definition.operations
        for state, onward in states.onward.items():
            real = task.operations.get(state)
            kind, name = (
                (real.kind, _signal_name(written[state][1].value) if state in written else "") if real else ("", "")
            )
            if not states.ahead[state] or not (real or state in task.stand_ins or len(onward) > 1):
                continue
            if real and kind == "workflow" and is_social:
                yield state, real
                # In a real run, quick tasks can get in between the end inside and its own.
                yield from ((last, _PAUSE) for last in states.success)
            elif kind == "wait signal":
                yield state, CompiledOperation(kind, "", value=_fixed(name))
            else:  # `text` is the signal that it sends as it ends
                yield (
                    state,
                    replace(_PAUSE, text=name if kind == "send" and name in self._heard else ""),
                )

    def _is_social(self, definition: Definition) -> bool:
        """Whether it, or anything inside it, shares a signal or a scarce resource with other tasks."""
        inside = _definitions_within(self.program, definition.workflow) if definition.workflow else []
        flows = self.program.workflows_used_by(definition.workflow) if definition.workflow else []
        names = {
            name for one in (definition, *inside) for kind in ("send", "wait signal") for name in _signals(one, kind)
        }
        claimed = {claim.resource for one in inside for layer in one.layers for claim in layer.claims}
        return bool(names.union(*map(_overheard, flows)) & self._sent & self._heard or claimed & self._scarce)


def _without_repairs(plan: CompiledProgram) -> CompiledProgram:
    """Rules see nothing of a repair."""
    resources = [(one.name, _fixed(_capacity(one.capacity))) for one in plan.policy.program.resources.values()]
    plan.policy = replace(
        plan.policy,
        wrappers={},
        monitors={},
        has_checks=False,
        resources=resources,
        for_task=lambda task: _NO_TASK_POLICY,
    )
    return plan


def _free_choices(rule: CompiledRule, oracle: Oracle) -> None:
    """Any branch may be taken. Without an `else`, some branch is."""
    guarded = [branch for branch in rule.branches if branch.condition or branch.chance]
    must_take = rule.source.choice is not None and len(guarded) == len(rule.branches)

    def condition(branch: CompiledBranch) -> Evaluator:
        def holds(_: object) -> bool:
            earlier = oracle.asked[len(oracle.asked) - guarded.index(branch) :]
            is_last_chance = must_take and branch is guarded[-1] and not any(answer for _, answer in earlier)
            return is_last_chance or oracle.ask(rule)

        return holds

    for branch in rule.branches:
        branch.condition, branch.chance = condition(branch) if branch in guarded else None, None
        branch.after, branch.at_time = _fixed(1.0) if branch.after or branch.at_time else None, None
        for target in branch.targets:
            target.arguments, target.reads = [], {}


def _settings(task: CompiledTask, is_social: bool) -> dict[str, Evaluator]:
    definition = task.ward.definition
    settings: dict[str, Evaluator] = {
        name: _fixed(int(constant(definition.setting(name)) != 0))
        for name in ("enough", "at least")
        if name in task.settings
    }
    # A limit bears on the flow only if those that it lets through can wait for others.
    if (is_social or task.gated) and not task.each and isinstance(limit := constant(definition.setting("limit")), int):
        settings["limit"] = _fixed(limit)
    if isinstance(priority := constant(definition.setting("priority")), int | float):
        settings["priority"] = _fixed(priority)
    return settings


def _scarce_resources(program: Program, workflow: Workflow, definitions: list[Definition]) -> set[str]:
    """Those that could leave a task waiting for ever. Any other only puts off work, which may happen anyway."""
    flows = program.workflows_used_by(workflow)
    declared = (*program.resources.values(), *(one for flow in flows for one in flow.resources))
    capacities = {one.name: _capacity(one.capacity) for one in declared}
    observed = {name for flow in flows for rule in flow.rules for name in _held_midway(rule)}
    scarce = set()
    for one in definitions:
        waits = one.workflow or any(operation.kind == "wait signal" for _, operation in one.operations.values())
        for claim in (claim for layer in one.layers for claim in layer.claims):
            is_too_much = (claim.count or 1) > capacities.get(claim.resource, 1)
            if waits or is_too_much or claim.verb != "needs" or one.layers[0].name in observed:
                scarce.add(claim.resource)
    return scarce


def _held_midway(rule: Rule) -> Iterator[str]:
    """The tasks that it may keep at a gate, or watch while they work."""
    watched = (leaf for leaf in (*leaves(rule.trigger), rule.only_while) if isinstance(leaf, InState))
    yield from (leaf.task.name for leaf in watched if leaf.state and leaf.state.name not in ("done", "failed"))
    yield from (target.name for target in rule.targets if target.state)


def _capacity(expression: Expression | None) -> int:
    """One that is worked out in the run is taken to be enough."""
    size = constant(expression) if expression else 1
    return size if isinstance(size, int) else 10**9


def _definitions_within(program: Program, workflow: Workflow) -> list[Definition]:
    return [one for flow in program.workflows_used_by(workflow) for one in program.definitions_in(flow).values()]


def _states_named(task: CompiledTask) -> set[str]:
    targets = (target for rule in task.targeted_by for branch in rule.branches for target in branch.targets)
    return {*task.leaves, *(target.state for target in targets if target.task is task)}


def _signal_name(expression: Expression | None) -> str:
    """One that is worked out goes by its text, after `=`."""
    name = constant(expression)
    return name if isinstance(name, str) else f"={expression.at.text}" if expression else ""


def _signals(definition: Definition, kind: str) -> Iterator[str]:
    return (_signal_name(one.value) for _, one in definition.operations.values() if one.kind == kind)


def _overheard(workflow: Workflow) -> set[str]:
    triggers = (leaf for rule in workflow.rules for leaf in leaves(rule.trigger))
    return {_signal_name(leaf.name) for leaf in triggers if isinstance(leaf, Signal)}


def _sent_by_the_policy(program: Program) -> set[str]:
    subtasks = [lone_ward(program, name).definition for name in names_sent_for(program)]
    inside = [one for subtask in subtasks if subtask.workflow for one in _definitions_within(program, subtask.workflow)]
    return {name for one in (*subtasks, *inside) for name in _signals(one, "send")}


def _fixed(value: Value) -> Evaluator:
    return lambda scope: value
