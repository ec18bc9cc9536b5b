"""Works out the goal to plan for: that of a composed task, or one that a user gives with `--have` and `--want`."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from wfexec.errors import Refusal, refusals_about
from wfexec.inputs import checked_value, require_known
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.compiled import CompiledInput
from wfexec.kernel.core.admission import evaluate_inputs
from wfexec.kernel.faults import FaultError
from wfexec.kernel.features.composition import goal_in
from wfexec.kernel.kernel import new_kernel_state
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.table_reader import TableReader
from wfsl.check.parameters import types_of
from wfsl.composition.plans import Goal, Port
from wfsl.edit.user_input import BadEdit, name_from, parse_name, unused
from wfsl.model.expressions import names_in
from wfsl.model.policy_scope import PolicyTarget
from wfsl.model.program import Program
from wfsl.parse_value import parse_value
from wfsl.problems import did_you_mean, listing
from wfsl.types import ANY, BUILT_IN_TYPES, Type, list_of
from wfsl.values import Values

_PORT = re.compile(r"\s*(?:(?P<name>[^:\s]+)\s*:)?\s*(?P<type>\S+)(?:\s+where\s+(?P<facts>.*))?\s*", re.I | re.S)
_FACT = re.compile(r"""\s*(?:\w+\.)?(\w+)\s*==?\s*(?:"([^"]*)"|'([^']*)'|([^\s,]+))\s*(?:,|\sand\s|$)""", re.I)


@dataclass(frozen=True, slots=True)
class RequestedGoal:
    """A goal to plan for, with its title and its fallback branches."""

    title: str
    goal: Goal
    values: Values = field(default_factory=dict)  # the values of its inputs, as far as they are known before a run
    branches: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the tasks and sites that each excludes


def composed_tasks(program: Program, name: str | None = None) -> list[PolicyTarget]:
    """Returns the program's composed tasks, or only those with a name such as `answer` or `Traffic.answer`."""
    targets = [PolicyTarget(program.define(task), flow) for flow in program.workflows.values() for task in flow.tasks]
    composed = [target for target in targets if target.definition.is_composed]
    if found := [target for target in composed if name is None or name in target.subjects]:
        return found
    if not composed:
        raise Refusal(f"no task of `{program.path.name}` says `compose`; name a goal instead, as in --want Report")
    titles = [target.title for target in composed]
    raise Refusal(
        f"no composed task is named `{name}`; {did_you_mean(str(name), titles) or f'there is {listing(titles)}'}"
    )


def settable_for(program: Program, targets: Sequence[PolicyTarget]) -> dict[str, Type]:
    """Returns the types of the inputs of these tasks, and of their workflows."""
    inputs = [
        one
        for target in targets
        for one in (*target.definition.inputs, *(target.workflow.inputs if target.workflow else ()))
    ]
    return types_of(program, inputs)


def goals_of_tasks(
    program: Program, targets: Sequence[PolicyTarget], given: Mapping[str, object], home: str
) -> list[RequestedGoal]:
    """Returns the goals of these composed tasks, with their facts evaluated for the given inputs."""
    types = settable_for(program, targets)
    values = Values()
    for name, value in given.items():
        require_known(name, types, "the goal", "input")
        with refusals_about(f"the input `{name}`"):
            values[name] = checked_value(value, types[name], Path.cwd())
    kernel = new_kernel_state(compile_program(program), 0)
    kernel.table_reader = TableReader(program)
    found = []
    for target in targets:
        assert target.workflow
        flow = kernel.flows[target.workflow.name]
        task = flow.tasks[target.definition.layers[0].name]
        around = Instance(kernel, flow, Case(0), None, {}, [])
        assert task.goal
        _evaluate([*flow.inputs, *flow.variables.values()], Scope(around, {}), values, around.values)
        scope = Scope(around, local=_evaluate(task.inputs, Scope(around, {}), values, {}))
        read = {name for _, fact in target.definition.facts for name in names_in(fact.value)}
        if unknown := sorted(
            (read & settable_for(program, [target]).keys()) - scope.local.keys() - around.values.keys()
        ):
            raise Refusal(f"the facts of `{target.title}` depend on {listing(unknown)}; add {unknown[0]}=VALUE")
        try:
            goal = goal_in(task.goal, scope, task.site or home)
        except FaultError as error:
            raise Refusal(
                f"the facts of `{target.title}` are known only in a run: {error.fault.message}"
                "; give its inputs defaults, or ask with --have and --want"
            ) from None
        branches = {name: tuple(one.name for one in branch.without) for name, branch in task.goal.branches.items()}
        found.append(RequestedGoal(target.title, goal, scope.local, branches))
    return found


def parse_goal(program: Program, have: Sequence[str], want: Sequence[str], place: str) -> RequestedGoal:
    """Parses a goal from descriptions such as `report: Report where area = north`."""
    if not want:
        raise Refusal("say what is wanted too, as in --want Report")
    return RequestedGoal("the goal", Goal(_ports(program, have), _ports(program, want), place))


def _evaluate(inputs: list[CompiledInput], scope: Scope, given: Values, known: Values) -> Values:
    """Adds to `known` the inputs that can be evaluated before a run, and skips the rest."""
    for declared in inputs:
        with suppress(FaultError, KeyError):
            if declared.value or declared.name in given:
                evaluate_inputs([declared], scope, given, known)
    return known


def _ports(program: Program, words: Sequence[str]) -> tuple[Port, ...]:
    ports: dict[str, Port] = {}
    for word in words:
        found = _PORT.fullmatch(word)
        if found is None or _FACT.sub("", found["facts"] or "").strip():
            raise Refusal(f"cannot read `{word}`; write `Report`, `report: Report` or `Report where area = north`")
        port_type = _type(program, found["type"])
        try:
            name = (
                parse_name(found["name"], ports) if found["name"] else unused(name_from(str(port_type), "value"), ports)
            )
        except BadEdit as error:
            raise Refusal(f"in `{word}`, {error}") from None
        facts = {
            fact[1]: parse_value(fact[4], ANY) if fact[4] else fact[2] or fact[3] or ""
            for fact in _FACT.finditer(found["facts"] or "")
        }
        ports[name] = Port.of(
            name, port_type, {key: str(value) if type(value) in (list, dict) else value for key, value in facts.items()}
        )
    return tuple(ports.values())


def _type(program: Program, text: str) -> Type:
    if text.lower().startswith("list[") and text.endswith("]"):
        return list_of(_type(program, text[5:-1]))
    if text in program.types:
        return program.type_named(text)
    if text.lower() not in BUILT_IN_TYPES:
        hint = did_you_mean(text, program.types) or f"the file has {listing(program.types) or 'none of its own'}"
        raise Refusal(f"no type is named `{text}`; {hint}")
    return BUILT_IN_TYPES[text.lower()]
