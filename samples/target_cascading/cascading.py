"""One round of one element: it hears its children's responses, optimises itself, and sets them new targets.

The coordination is an augmented Lagrangian with alternating directions, in its Douglas-Rachford form. A child pays
`weight * (response - target)^2` for missing a target. The target has the Lagrange multiplier folded in: it settles
beyond the value that is agreed on, by just enough to make that value worth the child's while.
"""

from typing import TypedDict

import numpy as np
from acceleration import next_targets
from formulas import BadProblem, Point, constraint, quantity
from problems import Element
from solver import solve


class Round(TypedDict):
    solved: Element
    objective: float
    inconsistency: float
    violation: float
    slope: float


def optimise(element: Element, responses: list[Element], weight: float, most_steps: int, nudge: float) -> Round:
    """`responses` are the element's children, each optimised for its targets."""
    if weight <= 0:
        raise BadProblem("`weight` must be above 0")
    own_objective = quantity(element["minimise"]).at
    links = [(child, name) for child in responses for name in child["targets"]]
    asked = np.array([child["targets"][name] for child, name in links])
    offered = np.array([child["variables"][name]["value"] for child, name in links])

    # The parent is drawn as far to one side of a response as the child was drawn to the other.
    pulls = [*element["targets"].items(), *zip([name for _, name in links], 2 * offered - asked, strict=True)]

    def cost(point: Point) -> float:
        return own_objective(point) + weight * sum((point[name] - target) ** 2 for name, target in pulls)

    found = solve(cost, list(map(constraint, element["subject_to"])), element["variables"], most_steps, nudge)
    wanted = np.array([found.point[name] for _, name in links])
    gaps = wanted - offered

    # The two sides must agree on prices too. A heavy weight alone would close the gaps anywhere, optimum or not.
    prices, price_gaps = 2 * weight * (asked - offered), 2 * weight * gaps
    inconsistency = np.max([abs(gaps) / (1 + abs(wanted)), abs(price_gaps) / (1 + abs(prices))], initial=0)

    targets, history = next_targets([*element["history"], [asked.tolist(), gaps.tolist()]])
    new_targets = iter(targets)
    solved = element.copy()
    solved["variables"] = {name: old | {"value": found.point[name]} for name, old in element["variables"].items()}
    solved["children"] = [
        child | {"targets": {name: next(new_targets) for name in child["targets"]}, "history": []}
        for child in responses
    ]
    solved["history"] = history
    solved["objective"] = float(own_objective(found.point)) + sum(child["objective"] for child in responses)
    solved["design"] = {name: value for child in responses for name, value in child["design"].items()} | found.point
    return Round(
        solved=solved,
        objective=solved["objective"],
        inconsistency=float(inconsistency),
        violation=found.violation,
        slope=found.slope,
    )
