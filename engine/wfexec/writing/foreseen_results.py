"""Reads from a workflow's text which outputs of its tasks become its results, and what those will be called."""

import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from wfsl.model.declarations import Workflow
from wfsl.model.expressions import Call, Expression, Field, ListOf, Name, RecordOf
from wfsl.model.program import Definition, Program, constant
from wfsl.model.rules import Gate, InState, Start, Trigger
from wfsl.model.structures import EMITTED
from wfsl.types import PATHS, Type

_GATES_THAT_OPEN_ONCE = ("and", "of")  # provided that each operand comes only once


@dataclass(frozen=True, slots=True)
class ForeseenResult:
    """An output of a task that an ending of the workflow passes on as it is."""

    task: str  # its path, without indices
    output: str
    type: Type
    fixed_name: str | None  # the path that the text gives to its file, if that is the same for every copy
    is_name_binding: bool  # a Python function may return a path of its own choice, and a program may not
    is_certain: bool = True  # every value of it will be among the results, if the run succeeds
    may_lose_copies: bool = False  # its `for each` tolerates failures, so a copy's place in the list is not known


def foreseen_names(program: Program, workflow: Workflow) -> set[str]:
    """Returns the paths of the result files that the text determines. Others are known only as the run goes on."""
    return {one.fixed_name for one in _all_foreseen(program, workflow) if one.fixed_name and one.is_name_binding}


def certain_results(program: Program, workflow: Workflow) -> list[ForeseenResult]:
    """Returns the outputs of tasks that can be delivered as soon as they are made.

    It leaves out those that share a name, since their numbers depend on the final order of the results.
    """
    foreseen = _all_foreseen(program, workflow)
    name_counts = Counter(name for _, _, name in {(one.task, one.output, one.fixed_name) for one in foreseen})
    return [one for one in foreseen if one.is_certain and (not one.fixed_name or name_counts[one.fixed_name] == 1)]


def _all_foreseen(program: Program, workflow: Workflow) -> list[ForeseenResult]:
    return list(
        dict.fromkeys(one for output in workflow.outputs for one in _behind(program, workflow, output.name, ()))
    )


def _behind(program: Program, workflow: Workflow, output: str, outer: tuple[str, ...]) -> Iterator[ForeseenResult]:
    """Yields the tasks' outputs that one output of a workflow passes on."""
    declared = next((parameter for parameter in workflow.outputs if parameter.name == output), None)
    if declared is None or workflow.name in outer or not _may_hold_files(program.resolve(declared.type)):
        return
    endings = [target for rule in workflow.rules for target in rule.targets if target.name in ("end", "stop")]
    values = [next((one.value for one in ending.arguments if one.name == output), declared.value) for ending in endings]
    by_ending = [list(_fields_passed_on(value)) for value in values]
    for task_name, field in dict.fromkeys(passed for fields in by_ending for passed in fields):
        if (task := workflow.task(task_name)) is None:
            continue
        definition = program.define(task)
        is_certain = all((task_name, field) in fields for fields in by_ending) and _runs_once(workflow, task_name)
        may_lose_copies = bool(definition.setting("at least") or definition.setting("enough"))
        if definition.workflow:
            # The results inside a copy do not count if that copy fails later.
            is_certain = is_certain and not may_lose_copies
            for inner in _behind(program, definition.workflow, field, (*outer, workflow.name)):
                yield replace(inner, task=f"{task_name}/{inner.task}", is_certain=is_certain and inner.is_certain)
        elif own := _output_of(program, definition, task_name, field):
            yield replace(own, is_certain=is_certain, may_lose_copies=may_lose_copies)


def _output_of(program: Program, definition: Definition, task: str, output: str) -> ForeseenResult | None:
    parameter = next((parameter for parameter in definition.outputs if parameter.name == output), None)
    if parameter is None or not _may_hold_files(type := program.resolve(parameter.type)):
        return None
    name = output if parameter.value is None else constant(parameter.value)
    fixed_name = posixpath.normpath(name) if type.base in PATHS and isinstance(name, str) else None
    if fixed_name and (posixpath.isabs(fixed_name) or fixed_name.split("/")[0] in (".", "..")):
        fixed_name = None
    is_program = any(operation.kind in ("shell", "command") for _, operation in definition.operations.values())
    return ForeseenResult(task, output, type, fixed_name, is_program or parameter.value is not None)


def _may_hold_files(type: Type) -> bool:
    return type.holds_paths or type.may_hide_paths


def _fields_passed_on(value: Expression | None) -> Iterator[tuple[str, str]]:
    """Yields each task and output that an expression's value holds whole, whatever the data are."""
    match value:
        case ListOf(items=parts) | Call(function="concat" | "zip", arguments=parts):
            for part in parts:
                yield from _fields_passed_on(part)
        case RecordOf(fields=fields):
            for field in fields:
                yield from _fields_passed_on(field.value)
        case Field(subject=Name(name=task), name=output):
            yield task, output


def _runs_once(workflow: Workflow, task: str) -> bool:
    """Tells whether a task is sure to be enabled at most once. Otherwise a later result may replace an earlier one."""
    triggers: dict[str, list[Trigger]] = {}
    for rule in (rule for rule in workflow.rules if rule.verb == "enables"):
        for target in rule.targets:
            triggers.setdefault(target.name, []).append(rule.trigger)
    seen: set[str] = set()
    unchecked: list[str | Trigger] = [task]
    while unchecked:
        match unchecked.pop():
            case str(name) if name in seen:
                continue
            case str(name) if len(triggers.get(name, ())) == 1:
                seen.add(name)
                unchecked += triggers[name]
            case InState(task=Name(name=name), state=state) if state is None or state.name != EMITTED:
                unchecked.append(name)
            case Gate(kind=kind, operands=operands) if kind in _GATES_THAT_OPEN_ONCE:
                unchecked += operands
            case Start():
                continue
            case _:
                return False
    return True
