"""Chooses what a reader is told first."""

from wfexec.simulation.figures import Difference
from wfexec.simulation.results import Row, ScenarioResult, Simulation, Target

_MOST_TASKS = 30
_COMPARISONS = {"<=": "at most", "<": "under", ">=": "at least", ">": "over"}


def headlines(simulation: Simulation) -> list[Row]:
    """The time that a case takes, the user's own measures and the cost."""
    keys = ["cycle_time", *(name for result in simulation.scenarios.values() for name in result.measures), "cost"]
    rows = {row.key: row for row in simulation.rows}
    return [rows[key] for key in dict.fromkeys(keys) if key in rows]


def compared(simulation: Simulation) -> list[Row]:
    """Of the tasks, only those at which most waiting is."""
    results = simulation.scenarios.values()
    waits = {f"{path}.wait" for one in results for path in most_waited(one, 8) if one.tasks[path].share_of_waiting}
    return [row for row in simulation.rows if row.section != "Tasks" or row.key in waits]


def differing(simulation: Simulation) -> list[ScenarioResult]:
    """From the first. One that only adds a sweep or a target does not."""
    base, *others = simulation.scenarios.values()
    return [
        one for one in others if any(row.figures.get(one.name) != row.figures.get(base.name) for row in simulation.rows)
    ]


def in_words(target: Target, simulation: Simulation) -> str:
    key, comparison, bound = target.text.split(" ", 2)
    label = next((row.label for row in simulation.rows if row.key == key.removesuffix(".mean")), key)
    return f"{label}: {_COMPARISONS[comparison]} {bound}"


def most_waited(result: ScenarioResult, most: int = _MOST_TASKS) -> list[str]:
    """In the order of the file."""
    chosen = set(sorted(result.tasks, key=lambda path: -result.tasks[path].share_of_waiting)[:most])
    return [path for path in result.tasks if path in chosen]


def amount(difference: Difference) -> str:
    """Without the verdict, which the page sets apart."""
    return str(difference).removeprefix(f"{difference.verdict} (").removesuffix(")")
