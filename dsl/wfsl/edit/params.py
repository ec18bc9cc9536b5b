"""Adds, changes, renames and removes params."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from wfsl.edit.bindings import PARAM, Binding, Meaning, readings_with
from wfsl.edit.expression_text import as_operand
from wfsl.edit.name_keeping import rename_everywhere
from wfsl.edit.scenario_lines import SetSpec, SweepSpec
from wfsl.edit.scenario_pruning import rewrite_and_warn
from wfsl.edit.scenario_specs import ScenarioSpec
from wfsl.edit.specs import node_of, text_of
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit, is_words, parse_label, parse_name, unused
from wfsl.model.declarations import ModelParameter
from wfsl.model.expressions import Literal, names_in
from wfsl.model.program import Program
from wfsl.syntax.tree import Syntax

DEMAND = "demand"


@dataclass(frozen=True, slots=True)
class ParamSpec:
    name: str
    value: str
    label: str = ""  # with its quotes
    type: str = ""

    @classmethod
    def of(cls, param: ModelParameter) -> Self:
        node = node_of(param.at.statement)
        return cls(param.name, node.nodes()[-1].text, text_of(node.token("STRING")), text_of(node.node("type_name")))

    def lines(self) -> list[str]:
        return [f"param {self.name} {self.label}".rstrip() + (self.type and f": {self.type}") + f" = {self.value}"]


def title_of(param: ModelParameter) -> str:
    return " ".join((param.label or param.name).split())


def quantity_of(program: Program, param: ModelParameter) -> str:
    """Says what a param holds: a `time`, a `share`, a `whole number`, another `number`, or nothing for all else."""
    base = program.resolve(param.type).base
    if base == "any" and isinstance(param.value, Literal):
        base = param.value.type
    if base == "real" and param.value and param.value.at.text.endswith("%"):
        return "share"
    return {"duration": "time", "int": "whole number", "real": "number"}.get(base, "")


def free_name(program: Program, name: str) -> str:
    return unused(name, _taken_names(program))


def add_param(transaction: EditTransaction, spec: ParamSpec) -> str:
    """Adds a param, and returns its name, which differs from the spec's if that was taken."""
    spec = replace(spec, name=free_name(transaction.apply(), spec.name))
    transaction.add_declaration(spec.lines())
    transaction.apply()
    return spec.name


def put_param(transaction: EditTransaction, spec: ParamSpec) -> None:
    transaction.rewrite(_param_named(transaction.program, spec.name).at.statement, spec.lines())
    transaction.apply()


def rename_param(transaction: EditTransaction, old: str, typed: str) -> None:
    """Renames a param. Typed words become its label, and the name is derived from them."""
    program = transaction.program
    new = parse_name(typed, _taken_names(program) - {old}, fallback="param")
    found: list[Syntax] = [_param_named(program, old).at]
    for scenario in program.scenarios.values():
        found += [given.at for given in scenario.params if given.name == old]
        swept = (sweep.subject for sweep in scenario.sweeps if program.swept_kind(sweep) == "param")
        found += [subject.at for subject in swept if subject.name == old]
    rename_everywhere(transaction, found, new)
    if is_words(typed):
        put_param(transaction, replace(ParamSpec.of(transaction.program.params[new]), label=parse_label(typed)))


def remove_param(transaction: EditTransaction, name: str) -> None:
    """Removes a param with the lines that set or sweep it. Whatever read it gets its value instead."""
    param = _param_named(transaction.program, name)
    value = ParamSpec.of(param).value
    _refuse_if_value_would_differ(transaction.program, param)
    for syntax in readings_of(transaction.program, name):
        transaction.replace(syntax, as_operand(value))
    program = transaction.apply()
    for scenario in program.scenarios.values():
        spec = ScenarioSpec.of(scenario)
        settings = [line for line in spec.lines_of(SetSpec) if line.param == name]
        sweeps = [line for line in spec.lines_of(SweepSpec) if line.subject == name and name not in program.resources]
        if settings or sweeps:
            rewrite_and_warn(transaction, scenario, spec.without(*settings, *sweeps))
    statement = program.params[name].at.statement
    transaction.remove(statement, statement)
    transaction.apply()


def readings_of(program: Program, name: str) -> Iterator[Syntax]:
    """Yields where expressions read a param. An input or a variable of the same name hides it."""
    yield from dict.fromkeys(use.token for use in _uses_of(program, name) if _is_param(use.meaning))


def _uses_of(program: Program, name: str) -> list[Binding]:
    return [use for reading in readings_with(program, [name]) for use in reading.bindings if use.name == name]


def _is_param(meaning: Meaning | None) -> bool:
    return meaning is not None and meaning.kind == PARAM


def _refuse_if_value_would_differ(program: Program, param: ModelParameter) -> None:
    """Refuses to write a param's value where the names in it mean something else, or the param's own sometimes does."""
    reads = set(readings_of(program, param.name))
    needed = sorted(names_in(param.value) & program.params.keys()) if param.value else []
    for use in (use for use in _uses_of(program, param.name) if use.token in reads):
        if hidden := [name for name in (param.name, *needed) if not _is_param(use.visible.get(name))]:
            line = program.locate(use.token).line
            raise BadEdit(f"line {line} reads `{param.name}`, and has another `{hidden[0]}`; change that line first")


def _param_named(program: Program, name: str) -> ModelParameter:
    if name not in program.params:
        raise BadEdit(f"there is no param named `{name}`")
    return program.params[name]


def _taken_names(program: Program) -> set[str]:
    """Returns the names that would hide a param somewhere, or that a sweep would take for something else."""
    taken = {DEMAND, *program.params, *program.resources}
    for workflow in program.workflows.values():
        taken |= {value.name for value in (*workflow.inputs, *workflow.outputs, *workflow.variables)}
    for task in program.all_tasks:
        taken |= {value.name for value in (*task.inputs, *task.outputs, task.each) if value}
    return taken
