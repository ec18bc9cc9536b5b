"""Estimates what a change does to a whole run, from a trial that repeats only a part of that run.

Waits are skewed, so a short trial usually misses the worst congestion, and understates both a gain and its spread. But
the congestion of the whole run is known. The gain is therefore fitted to the congestion in the trial's batches, and
read off at that of the whole run. This is the regression estimator of double sampling.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wfexec.simulation.figures import Difference, Unit, t_quantile
from wfexec.simulation.time_weighted import Array

_FEWEST_SPARE_BATCHES = 3  # beyond those that the fit uses up
_ROUNDING = 1e-6
_WEIGHT_OF_SKEW = 1.5  # brings the coverage to about 95% for M/M/c queues at loads from 70% to 90%


@dataclass(frozen=True, slots=True)
class Control:
    """A sign of congestion without the change, such as a resource's queue."""

    in_trial: Array  # of each batch that the trial repeats
    in_run: Array  # of each batch of the whole run


@dataclass(frozen=True, slots=True)
class GainEstimate:
    """A change in each batch of the whole run, with the doubt that comes from having tried only a part of it."""

    values: Array
    variance_of_fit: float = 0.0  # of the mean; infinite if the trial has a single batch
    degrees_of_fit: float = 1.0

    @classmethod
    def fitted(cls, changes: Array, controls: Sequence[Control]) -> Self:
        """`changes` are those in the trial's batches. The most telling control comes first."""
        count = len(changes)
        varying = [one for one in controls if one.in_trial.std() > _ROUNDING * abs(one.in_trial.mean())]
        used = varying[: max(0, count - 1 - _FEWEST_SPARE_BATCHES)]
        in_trial = np.ones((count, 1 + len(used)))
        in_run = np.ones((len(controls[0].in_run), 1 + len(used)))
        for column, control in enumerate(used, 1):
            centre = control.in_trial.mean()
            spread = control.in_trial.std()
            in_trial[:, column] = (control.in_trial - centre) / spread
            in_run[:, column] = (control.in_run - centre) / spread
        inverse = np.linalg.pinv(in_trial, _ROUNDING)
        slopes = inverse @ changes
        degrees = count - round(float(np.trace(inverse @ in_trial)))
        if not degrees:
            return cls(in_run @ slopes, math.inf)
        scatter = float(np.sum((changes - in_trial @ slopes) ** 2)) / degrees
        weights = in_run.mean(0) @ inverse  # These grow as the trial is less like the whole run.
        return cls(in_run @ slopes, scatter * float(weights @ weights), degrees)

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def margin(self) -> float:
        """Half the width of Student's 95% interval of the mean. It is infinite if there is no telling."""
        count = len(self.values)
        if count < 2 or math.isinf(self.variance_of_fit):
            return math.inf
        of_run = t_quantile(count - 1) * float(self.values.std(ddof=1)) / math.sqrt(count)
        of_fit = t_quantile(self.degrees_of_fit) * math.sqrt(self.variance_of_fit)
        return math.hypot(of_run, of_fit)

    @property
    def allowance_for_skew(self) -> float:
        """What to add to the margin, since a run that was quiet by chance also varies too little."""
        margin = self.margin
        return _WEIGHT_OF_SKEW * margin * min(1.0, margin / abs(self.mean)) if self.mean else 0.0

    def is_clearly_above(self, other: "GainEstimate") -> bool:
        """Compares two estimates batch by batch. Their fits are taken to err independently."""
        lead = GainEstimate(
            self.values - other.values,
            self.variance_of_fit + other.variance_of_fit,
            min((one.degrees_of_fit for one in (self, other) if one.variance_of_fit), default=1.0),
        )
        return lead.mean > lead.margin + other.allowance_for_skew + _ROUNDING

    def as_difference(self, unit: Unit) -> Difference:
        margin = self.margin + self.allowance_for_skew
        interval = None if math.isinf(margin) else (self.mean - margin, self.mean + margin)
        return Difference(unit, self.mean, interval, tuple(self.values.tolist()))
