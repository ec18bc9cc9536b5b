"""Reads the columns that `sample` draws from, before anything runs."""

from collections.abc import Iterable, Iterator
from itertools import chain

from wfexec.datasets.heading_units import agreed_unit, unit_of
from wfexec.datasets.samples import read_column
from wfexec.errors import Refusal, refusals_about
from wfsl.model.declarations import Task
from wfsl.model.expressions import Call, Expression
from wfsl.model.program import Program, constant
from wfsl.model.stand_ins import sample_key, samples_in
from wfsl.model.weeks import HOUR
from wfsl.values import Value, Values

Use = tuple[str, Expression, bool]  # whose it is, an expression, and whether that must give a duration


def uses_in(program: Program, tasks: Iterable[Task]) -> Iterator[Use]:
    for task in tasks:
        for _, part in chain.from_iterable(program.define(task).stand_ins.values()):
            for value in filter(None, (part.value, *(given.value for given in part.assignments))):
                yield f"what `{task.name}` {part.kind}", value, part.kind == "takes"


def read_samples(program: Program, uses: Iterable[Use]) -> Values:
    samples: Values = {}
    for owner, expression, is_duration in uses:
        for call in samples_in(expression):
            if (key := sample_key(program, call)) not in samples:
                with refusals_about(owner):
                    samples[key] = _column(call, is_duration and call is expression)
    return samples


def _column(call: Call, must_be_duration: bool) -> list[Value]:
    file, heading, *unit = map(constant, call.arguments)
    column = read_column(call.at.statement.path.parent / str(file), str(heading), must_be_duration or bool(unit))
    if column.short_clock and unit and unit[0] != HOUR:
        fix = "for hours and minutes leave the unit out, and for minutes and seconds write the cells as 0:05:30"
        raise Refusal(f"`{column.short_clock}` in `{file}` could be hours or minutes, given this unit; {fix}")
    if column.has_units or not (unit or must_be_duration):
        return list(column.values)
    if not unit and not unit_of(column.heading):
        fix = f"say what 1 means, as in `{call.at.text[:-1]}, 1 min)`"
        raise Refusal(f"the column `{heading}` of `{file}` holds bare numbers; {fix}")
    seconds = agreed_unit(column.heading, unit[0] if unit else None)  # type: ignore[arg-type]
    return [value * (seconds or 0) for value in column.values]  # type: ignore[operator]
