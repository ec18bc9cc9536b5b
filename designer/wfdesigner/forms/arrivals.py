"""Rows for when a scenario's cases arrive, and with what inputs."""

from dataclasses import replace
from functools import partial

from wfdesigner.forms.assumptions import Board, in_words
from wfdesigner.forms.desk import required
from wfdesigner.forms.durations import UNITS_OF_TIME, duration_rows
from wfdesigner.forms.rows import Row, buttons, choice, detail, note, row, word
from wfdesigner.forms.sketches import arrivals_of
from wfdesigner.forms.tables import column_cell, file_cell
from wfsl.edit.scenario_specs import GapsSpec, RateSpec, ReplaySpec, When
from wfsl.edit.scenarios import typical_value, with_fitting_length
from wfsl.edit.specs import assigned, spliced, unquoted, value_in
from wfsl.types import ANY, INT, NUMBERS, Type

_Arrivals = RateSpec | GapsSpec | ReplaySpec
_WAYS: dict[str, _Arrivals] = {
    "At random, at a rate": RateSpec("2"),
    "With a time between them": GapsSpec("exponential(30 min)"),
    "As listed in a CSV file": ReplaySpec('""'),
}
_ORDERS = {"": "As the file shows", "day": "Day first", "month": "Month first"}


def arrival_rows(board: Board) -> list[Row]:
    own: list[_Arrivals] = [*board.own(RateSpec), *board.own(GapsSpec), *board.own(ReplaySpec)]
    inherited: list[_Arrivals] = [line for line in board.inherited if isinstance(line, _Arrivals)]
    way = next((words for words, fresh in _WAYS.items() if own and type(own[0]) is type(fresh)), "")
    ways = {"": f"As in {board.base_title}" if board.spec.like else "Not given"} | {words: words for words in _WAYS}

    def choose(words: str) -> None:
        fresh = [_WAYS[words]] if words else []
        alike = [line for line in inherited if fresh and type(line) is type(fresh[0])]
        spec = board.spec.without(*own).added(*alike or fresh)
        board.write(spec if spec.like else with_fitting_length(spec))

    rows = [row("", choice("How cases arrive", way, ways, choose))]
    if any(isinstance(line, RateSpec) for line in own or inherited):
        rows.append(board.week_row("Arrivals over the week", lambda week: arrivals_of(week.arrivals)))
    rows += [one for line in own for one in _rows_of(board, line)]
    if own and isinstance(own[0], RateSpec):
        peak = RateSpec("1", when=When("08:00", "20:00"))
        rows += [
            buttons({"Add a rate": partial(board.add, peak)}),
            note("Rates add up. A list, such as [2, 5, 3], divides the hours into equal parts."),
        ]
    return [*rows, *board.quietly(inherited, _said, "the arrivals")]


def input_rows(board: Board) -> list[Row]:
    program, spec = board.desk.program, board.spec
    declared = {one.name: one for one in board.workflow.inputs} if board.workflow else {}
    base = program.scenarios.get(spec.like)
    inherited = {one.name: one.value for one in program.scenario_in_full(base).arguments} if base else {}

    def input_row(name: str) -> Row:
        def commit(value: str) -> None:
            board.write(replace(spec, arguments=assigned(spec.arguments, name, value)))

        held = program.resolve(declared[name].type) if name in declared else ANY
        otherwise = inherited.get(name) or (declared[name].value if name in declared else None)
        hint = " ".join(otherwise.at.text.split()) if otherwise else "needs a value"
        cell = board.desk.expression(f"{name} value", value_in(spec.arguments, name), commit, hint, held=held)
        plain = cell.offers or list
        cell = replace(cell, offers=lambda: [*_draws_for(held), *plain()])
        return row(name, cell, at=next((pair.at for pair in spec.arguments if pair.name == name), None))

    rows = list(map(input_row, dict.fromkeys([*declared, *(pair.name for pair in spec.arguments)])))
    return [*rows, note("These are drawn anew for each case.")] if rows else []


def _rows_of(board: Board, line: _Arrivals) -> list[Row]:
    if isinstance(line, GapsSpec):
        return duration_rows(board.desk, "Gap", line.value, board.setter(line, "value", required), line.at)
    if isinstance(line, ReplaySpec):
        return _replay_rows(board, line)
    rate = board.desk.expression("Rate", line.value, board.setter(line, "value", required))
    per = board.period(line, line.per, "Rate unit", ("second", "minute", "hour", "day", "week"))
    return [board.heading(line, "", rate), detail("", word("cases"), per), *board.when_rows(line, line.when)]


def _replay_rows(board: Board, line: ReplaySpec) -> list[Row]:
    folder = board.desk.folder

    def column(index: int, label: str, hint: str) -> Row:
        put = board.setter(line, "columns", lambda typed: spliced(line.columns, index, typed or None))
        return row(
            label, column_cell(label, "".join(line.columns[index : index + 1]), folder / unquoted(line.path), put, hint)
        )

    units = {"": "Dates, or with units"} | UNITS_OF_TIME
    return [
        row("File", file_cell(line.path, folder, board.setter(line, "path")), at=line.at),
        column(0, "Column", "found by itself"),
        *([column(1, "Time column", "none: it is in the first")] if line.columns else []),
        row("Times are", choice("Times are", line.unit, units, board.setter(line, "unit"))),
        row("Dates have", choice("Dates have", line.order, _ORDERS, board.setter(line, "order"))),
        note("Each row is one case. A column with the name of an input gives its value."),
    ]


def _draws_for(held: Type) -> list[str]:
    if held.choices:
        even = typical_value(held)
        return [even, f"{even[:-1]}, {[1] * len(held.choices)})"]
    if held.base == "bool":
        return [typical_value(held)]
    if held.base == "duration":
        return ["exponential(10 min)", "uniform(5 min, 15 min)"]
    weighted = ["pick([1, 2, 3], [20%, 50%, 30%])"] * (held.base in NUMBERS)
    return weighted + ["uniform(0, 1)"] * (bool(weighted) and held.base != INT.base)


def _said(line: _Arrivals) -> str:
    if isinstance(line, RateSpec):
        return f"{' '.join(line.value.split())} per {line.per}, {in_words(line.when)}"
    return f"one every {line.value}" if isinstance(line, GapsSpec) else f"as listed in {unquoted(line.path)}"
