"""Sets every figure of the scenarios side by side, with the cases that it covers and its difference from the first."""

from wfexec.simulation.figures import Figure
from wfexec.simulation.report.tables.model import (
    Sheet,
    SheetCell,
    format_cell,
    mean_and_margin,
    typical_size,
    unit_name,
)
from wfexec.simulation.results import UNSERVED, ComparisonRow, ScenarioResult, SimulationResults
from wfsl.model.titles import titles_along


class ComparisonRows:
    """Words the rows of a comparison. All its times have one unit, so that any two can be compared at a glance."""

    def __init__(self, simulation: SimulationResults) -> None:
        self._simulation = simulation
        # A task at which nothing waits would only add a row of zeros.
        self.rows = [
            row for row in simulation.rows if row.section != "Tasks" or any(one.mean for one in row.figures.values())
        ]
        self._time_size = typical_size(figure for row in self.rows for figure in row.figures.values())
        self._counts = {name: _counts_in(result) for name, result in simulation.scenarios.items()}

    def text(self, figure: Figure | None) -> str:
        """Formats a figure or a difference."""
        return format_cell(figure, self._time_size) if figure else "–"

    def label(self, row: ComparisonRow) -> str:
        if row.section != "Tasks":
            return row.label
        return task_title(self._simulation, next(iter(row.figures)), row.key.removesuffix(".wait"))

    def cases_covered(self, row: ComparisonRow, scenario: str) -> int | None:
        """Returns how many cases a figure covers in all replications together, or None if it is not about cases."""
        return self._counts[scenario].get(row.key)

    def sheet(self) -> Sheet:
        base, *others = results = self._simulation.scenarios.values()
        headings = ["Section", "Figure", "Unit"]
        for result in results:
            headings += [result.label, f"{result.label}, ±", f"{result.label}, cases covered"]
            if result is not base:
                change = f"{result.label} minus {base.label}"
                headings += [change, f"{change}, ±", f"{change}, verdict"]
        return Sheet("Comparison" if others else "Figures", headings, list(map(self._sheet_row, self.rows)))

    def _sheet_row(self, row: ComparisonRow) -> list[SheetCell]:
        unit = unit_name(next(iter(row.figures.values())), self._time_size)
        cells: list[SheetCell] = [section_title(row), self.label(row), unit]
        for number, name in enumerate(self._simulation.scenarios):
            cells += [*mean_and_margin(row.figures.get(name), self._time_size), self.cases_covered(row, name)]
            if number:
                change = row.differences.get(name)
                cells += [*mean_and_margin(change, self._time_size), change.verdict if change else None]
        return cells


def section_title(row: ComparisonRow) -> str:
    return "Mean wait at each task" if row.section == "Tasks" else row.section


def task_title(simulation: SimulationResults, scenario: str, path: str) -> str:
    return " › ".join(titles_along(simulation.program_of(scenario), simulation.scenarios[scenario].workflow, path))


def _counts_in(result: ScenarioResult) -> dict[str, int]:
    counts = dict.fromkeys(("cycle_time", "cycle_time.p50", "cycle_time.p90"), result.cycle_time.count)
    counts |= dict.fromkeys(("finished", UNSERVED), result.cases.measured + result.cases.measured_failed)
    counts["wait"] = result.wait.count
    for name, measure in result.measures.items():
        counts[name] = measure.overall.count
        counts |= {f"{name}[{group}]": summary.count for group, summary in measure.groups.items()}
    return counts | {f"{path}.wait": task.wait.count for path, task in result.tasks.items()}
