"""What the small pictures in forms show. The numbers are the engine's."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from wfexec import backstage
from wfsl.model.weeks import HOUR, WEEK, Steps

_BARS, _DRAWS = 36, 20_000


@dataclass(frozen=True, slots=True)
class Sketch:
    """With nothing to draw, it is only its warning."""

    words: str = ""
    warning: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Histogram(Sketch):
    counts: list[int]
    ends: tuple[str, str]
    mean: float  # as a share of the width, as is the next
    zero: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Levels(Sketch):
    steps: Steps


def histogram_of(expression: str, folder: Path) -> Histogram:
    values = sorted(backstage.draws(expression, folder, _DRAWS))
    mean, p90 = fmean(values), values[len(values) * 9 // 10]
    low, high = min(0, values[len(values) // 200]), max(0, values[-1 - len(values) // 200])  # without far outliers
    width = (high - low) * 1.0001 or 1
    edges = [bisect_right(values, low + width * bar / _BARS) for bar in range(1, _BARS + 1)]
    negative = sum(value < 0 for value in values) / len(values)
    warning = f"About {negative * 100:.2g}% of the draws are negative, which no duration can be. " * bool(negative)
    return Histogram(
        f"Mean ≈ {_duration(mean)} · 9 in 10 within {_duration(p90)}",
        warning and f"{warning}A lognormal or a gamma is never negative.",
        counts=[end - begin for begin, end in zip([0, *edges], edges, strict=False)],
        ends=(_duration(low), _duration(high)),
        mean=(mean - low) / width,
        zero=-low / width,
    )


def duty_of(steps: Steps) -> Levels:
    levels, hours = [level for _, level in steps], f"{_number(_area(steps))} hours a week"
    if min(levels) == max(levels):
        return Levels(f"{_number(levels[0])} at all times · {hours}", steps=steps)
    return Levels(f"{_number(min(levels))} to {_number(max(levels))} at a time · {hours}", steps=steps)


def arrivals_of(steps: Steps) -> Levels:
    peak = max(level for _, level in steps)
    return Levels(f"{_number(_area(steps))} a week · up to {_number(peak)} an hour", steps=steps)


def _area(steps: Steps) -> float:
    ends = [*(time for time, _ in steps[1:]), WEEK]
    return sum(level * (end - time) for (time, level), end in zip(steps, ends, strict=True)) / HOUR


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or math.isinf(value) else f"{value:.3g}"


def _duration(seconds: float) -> str:
    """To two figures, since a third would show the luck of the draws."""
    scale, suffix = backstage.scale_for("duration", abs(seconds))
    return f"{float(f'{seconds / scale:.2g}'):,g}{suffix}"
