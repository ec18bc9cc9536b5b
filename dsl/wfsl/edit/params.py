"""Adds, changes, renames and removes params."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from wfsl.edit.expression_text import as_operand
from wfsl.edit.references import ReferenceFinder, statements_of
from wfsl.edit.scenario_lines import SetSpec, SweepSpec
from wfsl.edit.scenario_pruning import rewrite_and_warn
from wfsl.edit.scenario_specs import ScenarioSpec
from wfsl.edit.specs import node_of, text_of
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit, is_words, parse_label, parse_name, unused
from wfsl.model.declarations import ModelParameter, Resource, Task
from wfsl.model.expressions import Literal
from wfsl.model.policies import Monitor, Planner
from wfsl.model.program import Program
from wfsl.model.scenarios import Scenario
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
    found = [_param_named(program, old).at, *readings_of(program, old)]
    for scenario in program.scenarios.values():
        found += [given.at for given in scenario.params if given.name == old]
        swept = (sweep.subject for sweep in scenario.sweeps if program.swept_kind(sweep) == "param")
        found += [subject.at for subject in swept if subject.name == old]
    for syntax in found:
        transaction.replace(syntax, new)
    transaction.apply()
    if is_words(typed):
        put_param(transaction, replace(ParamSpec.of(transaction.program.params[new]), label=parse_label(typed)))


def remove_param(transaction: EditTransaction, name: str) -> None:
    """Removes a param with the lines that set or sweep it. Whatever read it gets its value instead."""
    value = ParamSpec.of(_param_named(transaction.program, name)).value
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
    outside = (ModelParameter, Resource, Task, Scenario, Planner, Monitor)
    scopes = [
        (ReferenceFinder(program, None), [one.at.statement for one in program.declarations if isinstance(one, outside)])
    ]
    for workflow in program.workflows.values():
        if all(value.name != name for value in (*workflow.inputs, *workflow.variables)):
            scopes.append((ReferenceFinder(program, workflow), statements_of(workflow)))
    for finder, statements in scopes:
        references = finder.mentioning(name, statements)
        yield from (read.name for read in references if read.kind == "value" and read.subject == name)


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
