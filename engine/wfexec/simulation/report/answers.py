"""Chooses what a reader is told first."""

from wfexec.simulation.results import Findings, Row, ScenarioResult

_MOST_TASKS = 30


def compared(simulation: Findings) -> list[Row]:
    """Of the tasks, only those at which most waiting is."""
    results = simulation.scenarios.values()
    waits = {f"{path}.wait" for one in results for path in most_waited(one, 8) if one.tasks[path].share_of_waiting}
    return [row for row in simulation.rows if row.section != "Tasks" or row.key in waits]


def differing(simulation: Findings) -> list[ScenarioResult]:
    """From the first. One that only adds a sweep or a target does not."""
    base, *others = simulation.scenarios.values()
    return [
        one for one in others if any(row.figures.get(one.name) != row.figures.get(base.name) for row in simulation.rows)
    ]


def most_waited(result: ScenarioResult, most: int = _MOST_TASKS) -> list[str]:
    """In the order of the file."""
    chosen = set(sorted(result.tasks, key=lambda path: -result.tasks[path].share_of_waiting)[:most])
    return [path for path in result.tasks if path in chosen]
