"""Rows for a duration that is drawn at random: its family, its parameters, and a picture of it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import wfexec
from wfdesigner.forms.desk import Desk, required
from wfdesigner.forms.rows import DURATIONS, Commit, Row, choice, detail, note, row, sketched
from wfdesigner.forms.sketches import Sketch, histogram_of
from wfdesigner.forms.tables import column_cell, file_cell
from wfsl.edit.distributions import FIXED, FORMULA, SAMPLE, Distribution
from wfsl.edit.specs import spliced, unquoted
from wfsl.syntax.tree import Syntax

_MEAN_AND_SD = ("Mean", "Spread, SD")
# With their captions and their parameters.
_FAMILIES = {
    FIXED: ("Always the same", ("Time",)),
    "exponential": ("Exponential", ("Mean",)),
    "uniform": ("Uniform", ("Shortest", "Longest")),
    "triangular": ("Triangular", ("Shortest", "Most likely", "Longest")),
    "normal": ("Normal", _MEAN_AND_SD),
    "lognormal": ("Lognormal", _MEAN_AND_SD),
    "gamma": ("Gamma", _MEAN_AND_SD),
    "weibull": ("Weibull", ("Shape", "Scale")),
    SAMPLE: ("From a CSV column", ()),
    FORMULA: ("Any expression", ("Expression",)),
}
UNITS_OF_TIME = {"ms": "Milliseconds", "s": "Seconds", "min": "Minutes", "h": "Hours", "d": "Days"}


def duration_rows(desk: Desk, label: str, text: str, commit: Commit, at: Syntax | None, hint: str = "") -> list[Row]:
    drawn = Distribution.of(text)
    captions = {family: words for family, (words, _) in _FAMILIES.items()}
    family = choice(f"{label}: distribution", drawn.family, captions, lambda new: commit(str(drawn.turned_into(new))))

    def put(index: int, value: str | None) -> None:
        commit(str(replace(drawn, arguments=spliced(drawn.arguments, index, value))))

    def parameter(index: int, name: str) -> Row:
        is_whole = drawn.family in (FIXED, FORMULA)
        cell = desk.expression(
            label if is_whole else name,
            drawn.arguments[index],
            lambda value: put(index, value if is_whole else required(value)),
            hint * is_whole,
            DURATIONS * (name != "Shape"),
        )
        return detail(name, cell)

    rows = [parameter(*found) for found in enumerate(_FAMILIES[drawn.family][1])]
    if drawn.family == SAMPLE:
        path, column, *unit = drawn.arguments
        units = {f"1 {short}": words for short, words in UNITS_OF_TIME.items()} | {"": "Units of their own"}
        file = desk.folder / unquoted(path)
        rows = [
            detail("File", file_cell(path, desk.folder, partial(put, 0))),
            detail("Column", column_cell("Column", column, file, lambda new: put(1, required(new)), "choose one")),
            detail("Unit", choice("Numbers are", "".join(unit), units, lambda new: put(2, new or None))),
        ]
    rows[-1] = replace(rows[-1], at=at)
    if drawn.family == SAMPLE and not all(map(unquoted, drawn.arguments[:2])):
        rows.append(replace(note("Each time, one of the column's values is drawn."), is_detail=True))
    elif drawn.family != FIXED:
        picture = partial(_sketch, text, desk.folder, drawn.family)
        rows.append(replace(sketched(f"{label}: preview", text, picture), is_detail=True))
    return [row(label, family), *rows]


def _sketch(text: str, folder: Path, family: str) -> Sketch:
    try:
        return histogram_of(text, folder)
    except wfexec.Refusal as refusal:
        return Sketch(f"No preview: {refusal}") if family == FORMULA else Sketch(warning=str(refusal))
