"""Defines the figures that a simulation estimates, with their confidence intervals, and formats them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import correlation, fmean, median_high, stdev
from typing import Literal, Self

from wfsl.syntax.lexicon import SECONDS
from wfsl.values import Values

Unit = Literal["duration", "share", "number", "money"]


@dataclass(frozen=True, slots=True)
class Figure:
    """A mean over replications, with its 95% confidence interval.

    Each replication gives one value, since replications are independent while the cases inside one are not.
    """

    unit: Unit
    mean: float | None  # None if no replication had a value
    ci95: tuple[float, float] | None  # of the mean, by Student's t; None with fewer than two values
    values: tuple[float | None, ...] = field(repr=False)

    @classmethod
    def of(cls, unit: Unit, values: Sequence[float | None]) -> Self:
        known = [value for value in values if value is not None]
        if len(known) < 2:
            return cls(unit, next(iter(known), None), None, tuple(values))
        mean = fmean(known)
        margin = t_quantile(len(known) - 1) * stdev(known) / math.sqrt(len(known))
        return cls(unit, mean, (mean - margin, mean + margin), tuple(values))

    @classmethod
    def of_ratio(cls, unit: Unit, parts: Sequence[float], wholes: Sequence[float]) -> Self:
        """Divides the total of the parts by that of the wholes, so that a busy replication weighs more.

        The values are those of the delta method. Their mean is that ratio, and their spread gives its interval.
        """
        pairs = [(float(part), float(whole)) for part, whole in zip(parts, wholes, strict=True)]
        if sum(map(bool, wholes)) < 2 or len(set(wholes)) == 1:
            return cls.of(unit, [part / whole if whole else None for part, whole in pairs])
        ratio = math.fsum(parts) / math.fsum(wholes)
        usual = fmean(wholes)
        return cls.of(unit, [ratio + (part - ratio * whole) / usual for part, whole in pairs]).centred_on(ratio)

    def centred_on(self, value: float | None) -> Self:
        if value is None or self.mean is None or self.ci95 is None:
            return replace(self, mean=value)
        return replace(self, mean=value, ci95=(self.ci95[0] + value - self.mean, self.ci95[1] + value - self.mean))

    @property
    def margin(self) -> float:
        """How far the interval reaches from the mean. That of a share near 0 or 1 reaches this far on one side only."""
        if self.mean is None or self.ci95 is None:
            return 0.0
        return max(self.ci95[1] - self.mean, self.mean - self.ci95[0])

    def __str__(self) -> str:
        """Formats the figure with its margin, as in `24.0 min ± 0.9`."""
        return self._format("")

    def to_json(self) -> Values:
        return {"mean": self.mean, "ci95": self.ci95 and list(self.ci95)}

    def in_unit_of(self, size: float) -> str:
        """Formats the figure in the unit that suits values of this size."""
        return self._format("", size)

    def _format(self, sign: str, size: float | None = None) -> str:
        if self.mean is None:
            return "–"
        margin = self.margin
        scale, suffix = scale_for(self.unit, max(abs(self.mean), margin) if size is None else size)
        decimals = _decimals(max(abs(self.mean), margin) / scale)
        text = f"{self.mean / scale:{sign}z,.{decimals}f}{suffix}"
        if margin <= 1e-9 * max(1, abs(self.mean)):
            return text
        return f"{text} ± {max(margin / scale, 10**-decimals):,.{decimals}f}"


@dataclass(frozen=True, slots=True)
class Difference(Figure):
    """One scenario's figure minus another's. Its mean is always the difference of their two means."""

    @classmethod
    def between(cls, figure: Figure, base: Figure, is_paired: bool = True) -> Self:
        """With `is_paired`, replications of the same number used common random numbers."""
        both = zip(figure.values, base.values, strict=False) if is_paired else ()
        pairs = [(one, other) for one, other in both if one is not None and other is not None]
        paired = cls.of(figure.unit, [one - other for one, other in pairs])
        if figure.mean is None or base.mean is None:
            return cls(figure.unit, None, None, ())
        mean = figure.mean - base.mean
        own, others = ([value for value in one.values if value is not None] for one in (figure, base))
        if len(pairs) == len(own) == len(others):
            return paired.centred_on(mean)
        if min(len(own), len(others)) < 2:
            return cls(figure.unit, mean, None, paired.values)
        margin = _margin_of_difference(own, others, pairs)
        return cls(figure.unit, mean, (mean - margin, mean + margin), paired.values)

    @property
    def verdict(self) -> str:
        """The conclusion: `lower`, `higher`, `no clear difference`, or `too few replications to tell`."""
        if self.ci95 is None:
            return "too few replications to tell"
        return "higher" if self.ci95[0] > 1e-9 else "lower" if self.ci95[1] < -1e-9 else "no clear difference"

    @property
    def is_clear(self) -> bool:
        return self.verdict in ("lower", "higher")

    @property
    def amount(self) -> str:
        """The difference as text, with its sign and without the verdict."""
        return self._format("+").replace("%", " points")

    def in_unit_of(self, size: float) -> str:
        return self._format("+", size).replace("%", " points")

    def __str__(self) -> str:
        return self.amount if self.is_clear or self.mean is None else f"{self.verdict} ({self.amount})"

    def to_json(self) -> Values:
        return Figure.to_json(self) | {"verdict": self.verdict}


def _margin_of_difference(own: list[float], others: list[float], pairs: list[tuple[float, float]]) -> float:
    """Returns Welch's margin for a difference of means, less the noise that cancels in the pairs among the values."""
    first, second = ((stdev(values) ** 2 / len(values), len(values)) for values in (own, others))
    variance = first[0] + second[0]
    degrees = welch_degrees(first, second)
    sides = list(zip(*pairs, strict=True))
    if len(pairs) > 2 and all(len(set(side)) > 1 for side in sides):
        covariance = correlation(*sides) * stdev(own) * stdev(others)
        variance -= 2 * covariance * len(pairs) / (len(own) * len(others))
        degrees = min(degrees, len(pairs) - 1)
    return t_quantile(degrees) * math.sqrt(max(0.0, variance))


def t_quantile(degrees: float, probability: float = 0.975) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, probability))


def welch_degrees(*means: tuple[float, int]) -> float:
    """Returns the degrees of freedom of a difference of means. Each is given by its variance and its sample's size."""
    spread = sum(variance**2 / (size - 1) for variance, size in means)
    return sum(variance for variance, _ in means) ** 2 / spread if spread else 1.0


def scale_for(unit: Unit, size: float) -> tuple[float, str]:
    """Returns the divisor and the suffix with which to show values of this size."""
    if unit != "duration":
        return (0.01, "%") if unit == "share" else (1, "")
    fitting = [name for name, seconds in SECONDS.items() if size >= (0.9995 if name == "s" else 1.995) * seconds]
    name = fitting[-1] if fitting else "ms" if size >= 1e-6 else "s"
    return SECONDS[name], f" {name}"


def format_figure(value: float | None, unit: Unit) -> str:
    return str(Figure(unit, value, None, ()))


def format_column(figures: Sequence[Figure]) -> list[str]:
    """Formats figures of one kind in one unit, so that they can be compared at a glance. Differences get a sign."""
    sizes = [abs(one.mean) for one in figures if one.mean and not isinstance(one, Difference)]
    sizes = sizes or [max((abs(one.mean or 0) for one in figures), default=0.0)]
    # The median decides, so that one overloaded row does not turn all the minutes into fractions of a day.
    return [one.in_unit_of(median_high(sizes)) for one in figures]


def _decimals(size: float) -> int:
    """Returns how many decimals show three significant digits of a number of this size."""
    return 0 if size < 1e-6 else min(4, max(0, 2 - math.floor(math.log10(size))))
