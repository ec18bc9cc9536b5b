"""Rows for what a scenario should achieve, and for the sweeps that look for the cheapest way to."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from wfdesigner.forms.assumptions import Board
from wfdesigner.forms.desk import required
from wfdesigner.forms.measures import tasks_of, title_of
from wfdesigner.forms.rows import DURATIONS, SHARES, Cell, Row, buttons, choice, detail, note, word
from wfsl.edit import words
from wfsl.edit.scenario_specs import GoalSpec, MeasureSpec, SweepSpec
from wfsl.edit.scenarios import measure_types


class _Scale(NamedTuple):
    units: tuple[str, ...]
    comparison: str  # of a new target, as is the bound
    bound: str


_TIME, _SHARE, _NUMBER = _Scale(DURATIONS, "<=", "4 h"), _Scale(SHARES, ">=", "95%"), _Scale((), "<=", "10")
_STATISTICS = {"": "mean", ".p50": "median", ".p90": "9 in 10", ".p95": "19 in 20"}
_COMPARISONS = {"<=": "at most", "<": "under", ">=": "at least", ">": "over"}


def target_rows(board: Board) -> list[Row]:
    figures = _figures(board)
    captions = {key: caption for key, (caption, _) in figures.items()}

    def said(line: GoalSpec) -> str:
        return f"{captions.get(line.figure, line.figure)}: {_COMPARISONS[line.comparison]} {line.bound}"

    def rows_of(line: GoalSpec) -> list[Row]:
        shown = line.figure.removesuffix(".mean")
        scale = figures[shown][1] if shown in figures else _NUMBER

        def choose(key: str) -> None:
            new = figures[key][1] if key in figures else scale
            board.put(line, replace(line, figure=key) if new == scale else GoalSpec(key, new.comparison, new.bound))

        comparison = choice("Comparison", line.comparison, _COMPARISONS, board.setter(line, "comparison"), stretch=2)
        bound = board.desk.expression("Bound", line.bound, board.setter(line, "bound", required), units=scale.units)
        return [board.heading(line, "", choice("Figure", shown, captions, choose)), detail("", comparison, bound)]

    own, inherited = board.own(GoalSpec), board.taken_over(GoalSpec)
    free = [key for key in ("cycle_time.p90", *figures) if all(key != line.figure for line in (*own, *inherited))]
    add = [buttons({"Add a target": partial(board.add, GoalSpec(key, *figures[key][1][1:]))}) for key in free[:1]]
    return [
        *(one for line in inherited for one in board.quietly([line], said, f"the target {line.figure}")),
        *(one for line in own for one in rows_of(line)),
        *add,
    ]


def sweep_rows(board: Board) -> list[Row]:
    resources, own = list(board.desk.program.resources), board.own(SweepSpec)

    def rows_of(line: SweepSpec) -> list[Row]:
        def put_end(part: str, typed: str) -> None:
            """The other end gives way, so that either can be typed first."""
            count = "0" if typed.strip() == "0" else words.a_count(required(typed.strip()))
            ends = {"low": line.low, "high": line.high} | {part: count}
            is_crossed = float(ends["low"]) > float(ends["high"])
            board.put(
                line,
                replace(line, low=count if is_crossed else ends["low"], high=count if is_crossed else ends["high"]),
            )

        ways = {"": "in all", "extra": "extra"}
        return [
            board.heading(
                line,
                "",
                choice("Swept resource", line.resource, resources, board.setter(line, "resource")),
                choice("Counted", "extra" * line.is_extra, ways, board.setter(line, "is_extra", bool), stretch=2),
            ),
            detail(
                "",
                word("from"),
                Cell("line", "Fewest", line.low, partial(put_end, "low")),
                word("to"),
                Cell("line", "Most", line.high, partial(put_end, "high")),
                word("in steps of"),
                Cell("line", "Step", line.step, board.setter(line, "step", words.a_count), "1"),
            ),
        ]

    free = [name for name in resources if all(name != line.resource for line in own)]
    return [
        *(one for line in own for one in rows_of(line)),
        *(buttons({"Add a range": partial(board.add, SweepSpec(one, "0", "3", is_extra=True))}) for one in free[:1]),
        note("Each number is tried, round the clock, and the cheapest that meets every target is named."),
    ]


def _figures(board: Board) -> dict[str, tuple[str, _Scale]]:
    program = board.desk.program
    figures = {
        name + part: (f"{caption}, {statistic}", _TIME)
        for name, caption in (("cycle_time", "Time from start to end"), ("wait", "Time spent waiting"))
        for part, statistic in _STATISTICS.items()
    }
    types = measure_types(program, board.scenario)
    for line in (*board.taken_over(MeasureSpec), *board.own(MeasureSpec)):
        if (scale := {"bool": _SHARE, "duration": _TIME}.get(types.get(line.name, ""), _NUMBER)) is _SHARE:
            figures[line.name] = title_of(line), scale
        else:
            figures |= {line.name + part: (f"{title_of(line)}, {how}", scale) for part, how in _STATISTICS.items()}
    figures |= {"finished": ("Share of cases that succeed", _SHARE), "cost": ("Cost", _Scale((), "<=", "10000"))}
    for name, resource in program.resources.items():
        figures[f"{name}.utilisation"] = f"Utilisation of {resource.label or name}", _Scale(SHARES, "<=", "85%")
        figures[f"{name}.queue"] = f"Queue for {resource.label or name}", _NUMBER
    return figures | {f"{name}.wait": (f"Wait for {label}", _TIME) for name, label in tasks_of(board).items()}
