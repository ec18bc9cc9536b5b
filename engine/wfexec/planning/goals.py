"""The goal that a user means: a composed task's, or one given in words."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from wfexec.inputs import checked_value, require_known
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.compiled import CompiledInput
from wfexec.kernel.core.admission import evaluate_inputs
from wfexec.kernel.features.composition import goal_in
from wfexec.kernel.kernel import new_kernel_state
from wfexec.kernel.messages import FaultError
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.refusal import Refusal, about
from wfsl.check.parameters import types_of
from wfsl.composing.recipes import Goal, Port
from wfsl.edit.words import BadEdit, a_name, name_from, unused
from wfsl.model.expressions import names_in
from wfsl.model.program import Program
from wfsl.model.wards import Ward
from wfsl.problems import did_you_mean, listing
from wfsl.spelling import read_value
from wfsl.types import ANY, BUILT_IN_TYPES, Type, list_of
from wfsl.values import Values

_PORT = re.compile(r"\s*(?:(?P<name>[^:\s]+)\s*:)?\s*(?P<type>\S+)(?:\s+where\s+(?P<facts>.*))?\s*", re.I | re.S)
_FACT = re.compile(r"""\s*(?:\w+\.)?(\w+)\s*==?\s*(?:"([^"]*)"|'([^']*)'|([^\s,]+))\s*(?:,|\sand\s|$)""", re.I)


@dataclass(frozen=True, slots=True)
class Wanted:
    title: str
    goal: Goal
    values: Values = field(default_factory=dict)  # of what is at hand, as far as they are known before a run
    branches: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # with what each does without


def composed_tasks(program: Program, name: str | None = None) -> list[Ward]:
    """With a name, such as `answer` or `Traffic.answer`, only those that have it."""
    wards = [Ward(program.define(task), flow) for flow in program.workflows.values() for task in flow.tasks]
    composed = [ward for ward in wards if ward.definition.is_composed]
    if found := [ward for ward in composed if name is None or name in ward.subjects]:
        return found
    if not composed:
        raise Refusal(f"no task of `{program.path.name}` says `compose`; name a goal instead, as in --want Report")
    titles = [ward.title for ward in composed]
    raise Refusal(
        f"no composed task is named `{name}`; {did_you_mean(str(name), titles) or f'there is {listing(titles)}'}"
    )


def settable_for(program: Program, wards: Sequence[Ward]) -> dict[str, Type]:
    """The inputs of these tasks, and of their workflows."""
    inputs = [
        one for ward in wards for one in (*ward.definition.inputs, *(ward.workflow.inputs if ward.workflow else ()))
    ]
    return types_of(program, inputs)


def wanted_by(program: Program, wards: Sequence[Ward], given: Mapping[str, object], home: str) -> list[Wanted]:
    types, values = settable_for(program, wards), Values()
    for name, value in given.items():
        require_known(name, types, "the goal", "input")
        with about(f"the input `{name}`"):
            values[name] = checked_value(value, types[name], Path.cwd())
    kernel, found = new_kernel_state(compile_program(program), 0), []
    for ward in wards:
        assert ward.workflow
        flow = kernel.flows[ward.workflow.name]
        task, around = (
            flow.tasks[ward.definition.layers[0].name],
            Instance(kernel, flow, Case(0), None, {}, []),
        )
        assert task.goal
        _evaluate([*flow.inputs, *flow.variables.values()], Scope(around, {}), values, around.values)
        scope = Scope(around, local=_evaluate(task.inputs, Scope(around, {}), values, {}))
        read = {name for _, fact in ward.definition.facts for name in names_in(fact.value)}
        if unknown := sorted((read & settable_for(program, [ward]).keys()) - scope.local.keys() - around.values.keys()):
            raise Refusal(f"the facts of `{ward.title}` depend on {listing(unknown)}; add {unknown[0]}=VALUE")
        try:
            goal = goal_in(task.goal, scope, task.site or home)
        except FaultError as error:
            raise Refusal(
                f"the facts of `{ward.title}` are known only in a run: {error.fault.message}"
                "; give its inputs defaults, or ask with --have and --want"
            ) from None
        branches = {name: tuple(one.name for one in branch.without) for name, branch in task.goal.branches.items()}
        found.append(Wanted(ward.title, goal, scope.local, branches))
    return found


def wanted_in_words(program: Program, have: Sequence[str], want: Sequence[str], place: str) -> Wanted:
    if not want:
        raise Refusal("say what is wanted too, as in --want Report")
    return Wanted("the goal", Goal(_ports(program, have), _ports(program, want), place))


def _evaluate(plans: list[CompiledInput], scope: Scope, given: Values, known: Values) -> Values:
    """What depends on the run stays unknown."""
    for plan in plans:
        with suppress(FaultError, KeyError):
            if plan.value or plan.name in given:
                evaluate_inputs([plan], scope, given, known)
    return known


def _ports(program: Program, words: Sequence[str]) -> tuple[Port, ...]:
    ports: dict[str, Port] = {}
    for word in words:
        found = _PORT.fullmatch(word)
        if found is None or _FACT.sub("", found["facts"] or "").strip():
            raise Refusal(f"cannot read `{word}`; write `Report`, `report: Report` or `Report where area = north`")
        held = _type(program, found["type"])
        try:
            name = a_name(found["name"], ports) if found["name"] else unused(name_from(str(held), "value"), ports)
        except BadEdit as error:
            raise Refusal(f"in `{word}`, {error}") from None
        facts = {
            fact[1]: read_value(fact[4], ANY) if fact[4] else fact[2] or fact[3] or ""
            for fact in _FACT.finditer(found["facts"] or "")
        }
        ports[name] = Port.of(name, held, {key: str(v) if type(v) in (list, dict) else v for key, v in facts.items()})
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
