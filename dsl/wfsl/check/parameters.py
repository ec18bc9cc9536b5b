"""Checks inputs, outputs and variables."""

from collections.abc import Sequence

from wfsl.check.expressions import Scope
from wfsl.check.report import Report
from wfsl.model.declarations import Parameter, TypeName
from wfsl.model.expressions import Assignment
from wfsl.model.program import Program
from wfsl.types import BUILT_IN_TYPES, Type

_HABITS = {"str": "text", "string": "text", "float": "real", "number": "real", "double": "real", "dict": "record"}
_HABITS |= {"path": "file", "dir": "folder", "directory": "folder", "boolean": "bool", "integer": "int"}


def types_of(program: Program, parameters: Sequence[Parameter]) -> dict[str, Type]:
    return {parameter.name: program.resolve(parameter.type) for parameter in parameters}


def check_type_name(report: Report, written: TypeName | None) -> None:
    while written:
        if written.name not in report.program.types and written.name.lower() not in BUILT_IN_TYPES:
            habit = _HABITS.get(written.name.lower())
            report.unknown(
                written,
                "type",
                [habit] if habit else [*BUILT_IN_TYPES, *report.program.types],
                fix=habit and f"did you mean `{habit}`?",
            )
        elif written.item and written.name.lower() != "list":
            report.error(written.at, "unknown-type", "only `list` has a type in brackets", "remove the brackets")
        written = written.item


def check_declared(report: Report, parameters: Sequence[Parameter], kind: str) -> None:
    report.distinct(parameters, kind)
    report.unreserved(parameters)
    for parameter in parameters:
        check_type_name(report, parameter.type)


def check_in_order(scope: Scope, parameters: Sequence[Parameter]) -> Scope:
    """Checks values of which each may read those before it, and gives the scope that holds them all."""
    for parameter in parameters:
        declared = scope.report.program.resolve(parameter.type)
        scope.expect(parameter.value, declared, f"`{parameter.name}`")
        scope = scope.with_values({parameter.name: declared})
    return scope


def check_assignments(
    scope: Scope, assignments: Sequence[Assignment], expected: dict[str, Type], kind: str, owner: str
) -> None:
    scope.report.distinct(assignments, f"the {kind}")
    for assignment in assignments:
        if assignment.name in expected:
            scope.expect(assignment.value, expected[assignment.name], f"the {kind} `{assignment.name}`")
        else:
            scope.report.unknown(assignment, kind, expected, owner)
            scope.type_of(assignment.value)
