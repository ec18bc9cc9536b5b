"""Rows for how many of a resource a scenario has over the week, and what they cost."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wfdesigner.forms.assumptions import Board, in_words
from wfdesigner.forms.rows import Cell, Group, Row, buttons, choice, note, row
from wfdesigner.forms.sketches import Sketch, duty_of
from wfexec import backstage
from wfsl.diagram.lettering import one_line
from wfsl.edit import words
from wfsl.edit.scenario_specs import Assumption, CapacitySpec, PriceSpec, ShiftSpec, When

_KINDS = {"shift": "Shift", "extra": "Extra, on top", "break": "Break"}
_OPEN_GROUPS = 2  # with more resources, only those that the scenario staffs are open


def staffing_groups(board: Board) -> list[Group]:
    """A line about an unknown resource has a group too, so that it can be removed."""
    named = [line.resource for line in board.spec.assumptions if isinstance(line, CapacitySpec | ShiftSpec | PriceSpec)]
    names = list(dict.fromkeys([*board.desk.program.resources, *named]))
    labels = {name: one_line(held.label or name) for name, held in board.desk.program.resources.items()}
    if len(set(labels.values())) < len(labels):  # a title is what tells groups apart
        labels = {}
    staffed = {line.resource for line in board.spec.assumptions if isinstance(line, CapacitySpec | ShiftSpec)}
    return [
        Group(f"On duty: {labels.get(name, name)}", _rows(board, name), name in staffed or len(names) <= _OPEN_GROUPS)
        for name in names
    ]


def _rows(board: Board, name: str) -> list[Row]:
    def sketch(week: backstage.Week) -> Sketch:
        return duty_of(week.on_duty[name]) if name in week.on_duty else Sketch()

    shifts = [line for line in board.own(ShiftSpec) if line.resource == name]
    inherited = [line for line in board.inherited if line.is_about(name)]
    staff = [line for line in inherited if isinstance(line, CapacitySpec | ShiftSpec) and not _is_break(line)]
    breaks = list(filter(_is_break, inherited))
    usual = _usual_capacity(board, name)

    def add_shift() -> None:
        """A first shift would replace all that there was, so that is written out beside it."""
        fresh = ShiftSpec("shift", name, "1", When("08:00", "16:00"))
        if not any(line.kind == "shift" for line in shifts) and not _capacity(board, name):
            fresh = fresh if staff or not usual.isdigit() or not int(usual) else replace(fresh, count=usual)
            board.add(*staff, fresh)
        else:
            board.add(fresh)

    deeds: dict[str, Callable[[], object]] = {
        "Add a shift": add_shift,
        "Add extra": partial(board.add, ShiftSpec("extra", name, "1", When("16:00", "24:00"))),
        "Add a break": partial(board.add, *breaks, ShiftSpec("break", name, "", When("12:00", "12:30"))),
    }
    is_staffed = any(line.kind == "shift" for line in shifts)
    return [
        board.week_row(f"{name} over the week", sketch),
        *(_inherited_staff(board, name, staff) if staff else []),
        _capacity_row(board, name, "none beside the shifts" if is_staffed else "as above" if staff else usual),
        *(one for line in shifts for one in _shift_rows(board, line)),
        *board.quietly(breaks, _said, f"the breaks of {name}"),
        buttons(deeds),
        *(_price_row(board, name, is_by_use) for is_by_use in (False, True)),
    ]


def _inherited_staff(board: Board, name: str, lines: list[CapacitySpec | ShiftSpec]) -> list[Row]:
    """Extras alone replace nothing, so a copy of them would count twice."""
    if all(isinstance(line, ShiftSpec) and line.kind == "extra" for line in lines):
        return [note(f"As in {board.base_title}: {'; '.join(map(_said, lines))}")]
    return board.quietly(lines, _said, f"the shifts of {name}")


def _capacity(board: Board, name: str) -> CapacitySpec | None:
    return next((line for line in board.own(CapacitySpec) if line.resource == name), None)


def _capacity_row(board: Board, name: str, hint: str) -> Row:
    old = _capacity(board, name)

    def commit(value: str) -> None:
        board.put(old, replace(old or CapacitySpec(name, ""), value=value) if value else None)

    cell = board.desk.expression(f"{name} at all times", old.value if old else "", commit, hint)
    return row("At all times", cell, at=old.at if old else None)


def _usual_capacity(board: Board, name: str) -> str:
    resource = board.desk.program.resources.get(name)
    return resource.capacity.at.text if resource and resource.capacity else "1"


def _shift_rows(board: Board, line: ShiftSpec) -> list[Row]:
    kind = choice("Kind of shift", line.kind, _KINDS, board.setter(line, "kind"))
    hint = "everybody" if line.kind == "break" else "1"
    count = Cell("line", "How many", line.count, board.setter(line, "count", words.a_count), hint, stretch=2)
    return [board.heading(line, "", kind, count), *board.when_rows(line, line.when)]


def _price_row(board: Board, name: str, is_by_use: bool) -> Row:
    def among(lines: list[PriceSpec]) -> PriceSpec | None:
        return next((one for one in lines if one.resource == name and (one.per.lower() == "use") == is_by_use), None)

    old, inherited = among(board.own(PriceSpec)), among(board.taken_over(PriceSpec))
    line = old or inherited or PriceSpec(name, "", "use" if is_by_use else "hour")

    def commit(value: str) -> None:
        board.put(old, replace(line, value=value) if value else None)

    label = "Cost per use" if is_by_use else "Cost of each"
    amount = board.desk.expression(
        f"{name}: {label.lower()}", old.value if old else "", commit, line.value or "nothing"
    )
    if is_by_use:
        return row(label, amount, at=old.at if old else None)
    per = board.period(line, line.per, f"{name}: cost unit", ("hour", "day", "week"))
    per = replace(per, commit=lambda unit: board.put(old, replace(line, value=line.value or "0", per=unit)))
    return row(label, amount, per, at=old.at if old else None)


def _is_break(line: Assumption) -> bool:
    return isinstance(line, ShiftSpec) and line.kind == "break"


def _said(line: Assumption) -> str:
    if isinstance(line, CapacitySpec):
        return f"{line.value} at all times"
    assert isinstance(line, ShiftSpec)
    if line.kind == "break":
        return f"a break for {line.count or 'everybody'}, {in_words(line.when)}"
    return f"{line.count or 1} {'extra' if line.kind == 'extra' else 'on duty'} {in_words(line.when)}"
