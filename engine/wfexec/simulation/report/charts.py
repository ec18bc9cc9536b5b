"""Scales results for drawing. A place on an axis is a percentage of its length."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from wfexec.simulation.figures import Figure, Unit, scale_for
from wfexec.simulation.results import ScenarioResult
from wfresources.themes import LIGHT

_MOST_QUEUES = 5
_MOST_POINTS = 400


@dataclass(frozen=True, slots=True)
class Axis:
    low: float
    high: float
    ticks: dict[float, str]

    def place(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


class Line(NamedTuple):
    label: str
    colour: str
    points: list[tuple[float, float]]


class Plot(NamedTuple):
    x: Axis
    y: Axis
    lines: list[Line]
    warmup: float = 0


def colour(number: int) -> str:
    return LIGHT.series[number % len(LIGHT.series)]


def axis(values: Iterable[float], unit: Unit, is_tight: bool = False) -> Axis:
    """Round ticks that cover the values. A tight one ends at the greatest."""
    known = list(values) or [0]
    low, high = min(known), max(known)
    if high - low <= 1e-9 * abs(high):
        low, high = min(0, 2 * low), max(0, 2 * high) if high else 1
    scale, suffix = scale_for(unit, max(-low, high))
    rough = (high - low) / scale / (7 if is_tight else 5)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * 0.999) * scale
    numbers = range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1)
    top = high if is_tight else numbers[-1] * step
    ticks = {n * step: f"{n * step / scale:,.10g}{suffix}" for n in numbers if n * step <= top * (1 + 1e-9) or top < 0}
    return Axis(numbers[0] * step, top, ticks)


def ends(figures: Iterable[Figure]) -> list[float]:
    return [end for one in figures if one.mean is not None for end in one.ci95 or [one.mean]]


def around_zero(figures: Iterable[Figure]) -> Axis:
    reach = max(map(abs, ends(figures)), default=0) or 1
    return Axis(-reach, reach, {})


def cycle_times(results: Sequence[ScenarioResult]) -> Plot | None:
    """The share of cases that are done by each time. Unlike bars, these can be compared whatever their widths."""
    lines = []
    for number, result in enumerate(results):
        edges, counts = result.cycle_times.edges, result.cycle_times.counts
        if total := sum(counts):
            # The last edge is left out, since its bar also holds all that lies beyond it.
            points = [(edge, sum(counts[:bars]) / total) for bars, edge in enumerate(edges[:-1])]
            lines.append(Line(result.label, colour(number), points))
    return _plot(lines, "share")


def histogram(result: ScenarioResult, number: int) -> Plot | None:
    edges, counts = result.cycle_times.edges, result.cycle_times.counts
    if not (total := sum(counts)):
        return None
    tops = [(edge, count / total) for bar, count in zip(pairwise(edges), counts, strict=True) for edge in bar]
    return _plot([Line(result.label, colour(number), [(edges[0], 0), *tops, (edges[-1], 0)])], "share")


def inside(results: Sequence[ScenarioResult]) -> Plot | None:
    lines = [_course(one.label, number, one.course.inside, one.course.period) for number, one in enumerate(results)]
    return _plot(lines, "number", results[0].warmup)


def queues(result: ScenarioResult, title: Callable[[ScenarioResult, str], str]) -> Plot | None:
    course = result.course
    longest = sorted(course.queues, key=lambda path: -sum(course.queues[path]))[:_MOST_QUEUES]
    lines = [_course(title(result, path), n, course.queues[path], course.period) for n, path in enumerate(longest)]
    return _plot(lines, "number", result.warmup)


def _course(label: str, number: int, means: list[float], period: float) -> Line:
    stride = math.ceil(len(means) / _MOST_POINTS) or 1
    parts = {first: means[first : first + stride] for first in range(0, len(means), stride)}
    points = [((first + len(part) / 2) * period, sum(part) / len(part)) for first, part in parts.items()]
    return Line(label, colour(number), points)


def _plot(lines: list[Line], unit: Unit, warmup: float = 0) -> Plot | None:
    points = [(0.0, 0.0), *(point for line in lines for point in line.points)]
    if all(len(line.points) < 2 for line in lines):
        return None
    x = axis((x for x, _ in points), "duration", is_tight=True)
    return Plot(x, axis((y for _, y in points), unit), lines, min(warmup, x.high))
