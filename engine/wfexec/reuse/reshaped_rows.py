"""Recognises a row for which a side effect has been made, after its sheet has got other columns or types.

One new cell such as `103A` turns a whole column of numbers into text, and so changes the inputs of every copy.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from wfexec.kernel.launch import Launch
from wfexec.reuse.earlier_runs import EarlierRuns
from wfexec.reuse.repetitions import is_harmless_to_repeat
from wfexec.reuse.results import RunResults
from wfsl.model.paths import without_indices
from wfsl.sql import statements_in
from wfsl.values import Values, as_text

_Column = tuple[str, ...]  # the name of an input, and that of a field if it is a record


class ReshapedRows:
    def __init__(self, earlier_runs: EarlierRuns) -> None:
        self._earlier_runs = earlier_runs
        self._launches_by_cells = cache(_launches_by_cells)
        self._launches_by_title = cache(lambda run, task: {one.title: one for one in _launches_of(run, task)})
        self._columns_of = cache(_columns_of)

    def earlier_launch_like(self, launch: Launch) -> tuple[Launch, RunResults] | None:
        """Returns a launch that made a side effect, and whose inputs differ only in their columns or their types."""
        if not (any(type(value) is dict for value in launch.inputs.values()) and self._earlier_runs.has_changes()):
            return None
        cells = _cells_of(launch.inputs)
        task = without_indices(launch.task), launch.text
        for run in self._earlier_runs:
            for columns in self._columns_of(run, task):
                shared = tuple(column for column in columns if column in cells)
                if {column[0] for column in shared} == launch.inputs.keys() == {column[0] for column in columns}:
                    old = self._launches_by_cells(run, task, shared).get(tuple(cells[column] for column in shared))
                    if old and old.inputs != launch.inputs:
                        return old, run
        return None

    def launch_before_an_unbound_edit(self, launch: Launch) -> tuple[Launch, RunResults] | None:
        """Returns an `sql` launch that bound the same values for a row of the same name and other cells."""
        if launch.kind != "sql" or not launch.title or not self._earlier_runs.has_changes():
            return None
        for run in self._earlier_runs:
            old = self._launches_by_title(run, (without_indices(launch.task), launch.text)).get(launch.title)
            if old and old.inputs != launch.inputs and with_unbound_inputs_of(old, launch).inputs == old.inputs:
                return old, run
        return None


def with_unbound_inputs_of(old: Launch, launch: Launch) -> Launch:
    """Returns the launch with the old values of the inputs that its SQL does not bind. Others stay as they are."""
    if launch.kind != "sql":
        return launch
    tokens = (token for statement in statements_in(launch.text) for token in statement)
    bound = {token.text for token in tokens if token.kind == "parameter"}
    return replace(launch, inputs=launch.inputs | {name: old.inputs[name] for name in old.inputs.keys() - bound})


def _cells_of(inputs: Values) -> dict[_Column, str]:
    cells: dict[_Column, str] = {}
    for name, value in inputs.items():
        fields = {(name, field): value[field] for field in value} if type(value) is dict else {(name,): value}
        cells |= {column: _as_typed(cell) for column, cell in fields.items()}
    return cells


def _as_typed(cell: object) -> str:
    """Returns a cell as it was typed, but for the zeros that a number loses, as in `10.50`."""
    text = as_text(cell)
    return text.rstrip("0").removesuffix(".") if "." in text and text.replace(".", "", 1).isdecimal() else text


def _launches_of(run: RunResults, task: tuple[str, str]) -> Iterator[Launch]:
    for launch, report in run.side_effect_attempts:
        is_of_task = (without_indices(launch.task), launch.text) == task
        if is_of_task and report.change and not is_harmless_to_repeat(report.change):
            yield launch


def _columns_of(run: RunResults, task: tuple[str, str]) -> list[tuple[_Column, ...]]:
    return list(dict.fromkeys(tuple(_cells_of(launch.inputs)) for launch in _launches_of(run, task)))


def _launches_by_cells(
    run: RunResults, task: tuple[str, str], columns: tuple[_Column, ...]
) -> dict[tuple[str | None, ...], Launch]:
    return {tuple(map(_cells_of(launch.inputs).get, columns)): launch for launch in _launches_of(run, task)}
