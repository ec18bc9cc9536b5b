"""Solves one constrained problem with SciPy, and measures how good the answer is."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from formulas import Formula, Function
from numpy.typing import NDArray
from problems import Variable
from scipy.optimize import approx_fprime, minimize, nnls

Vector = NDArray[np.float64]
ACTIVE_SLACK = 1e-5  # a constraint with less slack than this may hold the design back


@dataclass(frozen=True)
class Solution:
    point: dict[str, float]
    violation: float  # of the constraint that is furthest from holding
    slope: float  # how steeply the cost still falls within the constraints, relative to its gradient


@np.errstate(all="ignore")
def solve(
    cost: Function, constraints: list[Formula], variables: dict[str, Variable], most_steps: int, nudge: float
) -> Solution:
    """Starts from the variables' values, each moved by up to the share `nudge`."""
    if not variables:
        return Solution(point={}, violation=0, slope=0)

    def on_vectors(function: Function) -> Callable[[Vector], float]:
        return lambda vector: function(dict(zip(variables, vector, strict=True)))

    start = np.array([variable["value"] for variable in variables.values()], float)
    start += nudge * (1 + abs(start)) * np.random.default_rng(0).uniform(-1, 1, len(start))
    low = np.array([-math.inf if each["min"] is None else each["min"] for each in variables.values()])
    high = np.array([math.inf if each["max"] is None else each["max"] for each in variables.values()])
    best, cost_at = np.clip(start, low, high), on_vectors(cost)
    # SLSQP can stall just outside a constraint. A cost of unit steepness and a second pass both guard against that.
    for _ in range(2):
        best = minimize(
            lambda vector, steepness: cost_at(vector) / steepness,
            best,
            args=(1 + np.linalg.norm(approx_fprime(best, cost_at)),),
            method="SLSQP",
            bounds=list(zip(low, high, strict=True)),
            constraints=[{"type": "eq" if c.is_equality else "ineq", "fun": on_vectors(c.at)} for c in constraints],
            options={"maxiter": most_steps, "ftol": 1e-11},
        ).x

    # SLSQP's own verdict is no guide: it reports failure at a good answer that it cannot polish any further.
    violations = [0.0]
    normals = [*np.eye(len(best))[best - low < ACTIVE_SLACK], *-np.eye(len(best))[high - best < ACTIVE_SLACK]]
    for constraint in constraints:
        slack_at = on_vectors(constraint.at)
        slack, normal = slack_at(best), approx_fprime(best, slack_at)
        violations.append(abs(slack) if constraint.is_equality else -slack)
        if constraint.is_equality:
            normals += [normal, -normal]
        elif slack < ACTIVE_SLACK:
            normals.append(normal)
    return Solution(
        point=dict(zip(variables, best.tolist(), strict=True)),
        violation=float(np.max(violations)),
        slope=_slope(approx_fprime(best, cost_at), normals),
    )


def _slope(gradient: Vector, normals: list[Vector]) -> float:
    """The part of the gradient that the active constraints do not balance, which is none at a minimum (KKT)."""
    if not np.isfinite([gradient, *normals]).all():
        return math.inf
    unbalanced = nnls(np.transpose(normals), gradient)[1] if normals else np.linalg.norm(gradient)
    return float(unbalanced / (1 + np.linalg.norm(gradient)))
