"""Arranges an output's readings as curves: along its rounds, its emitted values or its copies."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wfdesigner.running.readings import Copy, Series

MOST_CURVES = 7
Numbers = NDArray[np.float64]


class Curve(NamedTuple):
    title: str  # none for a lone curve
    x: Numbers  # ascending
    y: Numbers


class Curves(NamedTuple):
    along: str  # what x counts
    drawn: tuple[Curve, ...] = ()
    left_out: int = 0


def curves_of(series: Series, moment: float | None) -> Curves:
    """As they stood at a moment of a replay. Their arrangement is that of the whole, so that it does not flip."""
    count = len(series.times) if moment is None else bisect_right(series.times, moment)
    rounds, owners = np.array(series.rounds, dtype=float), np.array(series.owners)
    copies, most_rounds, values = sorted(series.copies), int(rounds.max()), np.array(series.values)[:count]
    rounds, owners, noun = rounds[:count], owners[:count], "value" if series.is_emitted else "round"
    if len(copies) > 1 and (most_rounds == 1 or len(copies) > max(MOST_CURVES, most_rounds)):
        places = np.empty(len(copies))
        for rank, copy in enumerate(copies):
            places[series.copies[copy]] = copy[0] if len(copy) == 1 else rank
        latest = range(max(1, most_rounds - MOST_CURVES + 1), most_rounds + 1)
        picks = {f"{noun} {number}" * (most_rounds > 1): rounds == number for number in latest}
        along, x, total = "copy", places[owners], most_rounds
    else:
        picks = {_title(copy) * (len(copies) > 1): owners == series.copies[copy] for copy in copies[:MOST_CURVES]}
        along, x, total = noun, rounds, len(copies)
    drawn = tuple(_in_order(title, x[pick], values[pick]) for title, pick in picks.items())
    return Curves(along, drawn, total - len(drawn))


def _in_order(title: str, x: Numbers, y: Numbers) -> Curve:
    order = np.argsort(x, kind="stable")
    return Curve(title, x[order], y[order])


def _title(copy: Copy) -> str:
    return f"copy {'.'.join(map(str, copy))}"
