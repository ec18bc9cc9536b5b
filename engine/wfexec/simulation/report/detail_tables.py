"""Makes the tables of a simulation. Each covers the scenarios that it is given, and names them if there are several."""

from collections.abc import Callable, Collection, Iterable, Sequence

from wfexec.simulation.report.answer import SETTLING_WORDS, with_param_labels
from wfexec.simulation.report.tables.comparison import ComparisonRows, task_title
from wfexec.simulation.report.tables.model import Cell, ResultTable, exact
from wfexec.simulation.results import ScenarioResult, SimulationResults, SweepResult, SweepTrial

Record = dict[str, Cell]
_VERDICT_WORDS = {"met": "Met", "missed": "Missed", "unclear": "Unclear", "unstable": "Does not settle"}


def detail_tables(simulation: SimulationResults) -> list[ResultTable]:
    """Returns all the tables that have rows, except the comparison and the sweeps."""
    results = list(simulation.scenarios.values())
    tables = [
        summary(simulation),
        resources(results),
        tasks(simulation, results),
        cases(results),
        occupancy(results),
        bottlenecks(results),
        *map(sensitivity, results),
    ]
    return [table for table in tables if table.rows]


def summary(simulation: SimulationResults) -> ResultTable:
    """Returns one row for each scenario, with its main figures and its targets."""
    comparison = ComparisonRows(simulation)
    records: dict[str, Record] = {name: {"Scenario": result.label} for name, result in simulation.scenarios.items()}
    for row in simulation.headlines:
        # A measure may have any label, and two files may give one name to measures of different kinds.
        is_taken = any(row.label in record for record in records.values())
        label = f"{row.label} ({row.key})" if is_taken else row.label
        for name, record in records.items():
            record[label] = row.figures.get(name)
            record[f"{label}, difference"] = row.differences.get(name)
            record[f"{label}, cases covered"] = comparison.cases_covered(row, name)
    for name, result in simulation.scenarios.items():
        for target in result.targets:
            records[name][f"Target: {simulation.in_words(target)}"] = _VERDICT_WORDS[target.verdict]
        records[name]["Bottleneck"] = _bottleneck_names(result)
        records[name]["Long run"] = SETTLING_WORDS[result.settling.state]
    return ResultTable.of("Main figures", list(records.values()), "Each difference is from the first scenario.")


def resources(results: Sequence[ScenarioResult]) -> ResultTable:
    def records(result: ScenarioResult) -> Iterable[Record]:
        for resource in result.resources.values():
            yield {
                "Resource": resource.label,
                "On duty": resource.on_duty,
                "In use": resource.utilisation,
                "Blocked": resource.blocked,
                "Broken down": resource.down,
                "Mean queue": resource.queue,
                "Longest queue": resource.longest_queue,
                "Overtime": resource.overtime if resource.overtime.mean else None,
                "Cost": resource.cost if resource.cost.mean else None,
            }

    return _table("Resources", results, records, "Overtime and cost are those of one replication.")


def tasks(
    simulation: SimulationResults, results: Sequence[ScenarioResult], paths: Collection[str] | None = None
) -> ResultTable:
    def records(result: ScenarioResult) -> Iterable[Record]:
        for path, task in result.tasks.items():
            if paths is None or path in paths:
                yield {
                    "Task": task_title(simulation, result.name, path),
                    "Visits": task.count,
                    "Mean wait": task.wait.mean,
                    "Wait, 90th percentile": task.wait.p90,
                    "Share of waiting": exact(task.share_of_waiting, "share"),
                    "Takes": task.duration,
                    "Longest queue": task.longest_queue,
                    "Turned away": task.turned_away or None,
                    "Gave up": task.abandoned or None,
                    "Interrupted": task.interrupted or None,
                    "Failed": task.failed or None,
                    "Late": task.late or None,
                }

    return _table("Tasks", results, records, "Counts are of all replications together.")


def cases(results: Sequence[ScenarioResult]) -> ResultTable:
    def records(result: ScenarioResult) -> Iterable[Record]:
        yield {
            "Seed": str(result.seed),
            "Replications": result.replications,
            "Length": exact(result.length, "duration"),
            "Warm-up": exact(result.warmup, "duration") if result.warmup else None,
            "Arrived": result.cases.arrived,
            "Finished": result.cases.finished,
            "Failed": result.cases.failed,
            "Still inside": result.cases.inside,
            "Measured": result.cases.measured,
            "Never ended": result.cases.unfinished or None,
        }

    note = "Counts are of all replications together. Arrived, finished, failed and still inside include the warm-up."
    return _table("Cases", results, records, note)


def occupancy(results: Sequence[ScenarioResult]) -> ResultTable:
    def records(result: ScenarioResult) -> Iterable[Record]:
        for resource in result.resources.values():
            if found := resource.occupancy:
                yield {
                    "Resource": resource.label,
                    "Half of the time": found.p50,
                    "90% of the time": found.p90,
                    "95% of the time": found.p95,
                    "99% of the time": found.p99,
                    "Always": max((level for level, share in enumerate(found.shares) if share), default=0),
                }

    return _table("Occupancy", results, records, "No more than this many were in use for each share of the time.")


def _bottleneck_names(result: ScenarioResult) -> str | None:
    if not (found := result.bottleneck):
        return None
    return " or ".join(result.resources[name].label for name in (found.resource, *found.rivals))


def bottlenecks(results: Sequence[ScenarioResult]) -> ResultTable:
    def records(result: ScenarioResult) -> Iterable[Record]:
        if not (found := result.bottleneck):
            return
        for name, gain in found.gains.items():
            yield {
                "One more of": result.resources[name].label,
                "Change in cycle time": gain,
                "Verdict": gain.verdict.capitalize(),
                "Change in share unserved": found.unserved_changes.get(name),
            }

    return _table("Bottlenecks", results, records, "Each was simulated with one more on duty.")


def sensitivity(result: ScenarioResult) -> ResultTable:
    records: list[Record] = []
    if found := result.sensitivity:
        for factor in found.factors:
            for change, effects in ((factor.lowered_by, factor.lowered), (factor.raised_by, factor.raised)):
                if effects:
                    changes = {label: effects.get(key) for key, label in found.figures.items()}
                    records.append({"Assumption": factor.label, "Changed by": change, **changes})
    note = "Each figure is the difference from the scenario as it is written."
    return ResultTable.of(f"Sensitivity: {result.label}", records, note)


def sweep_table(simulation: SimulationResults, result: ScenarioResult) -> ResultTable:
    """Returns one row for each trial of a scenario's sweep, in their order."""
    records: list[Record] = []
    found = result.sweep or SweepResult([], None, "")
    for trial in found.trials:
        record: Record = {"Tried": with_param_labels(simulation, result, trial.label)}
        record["Verdict"] = _verdict_of(trial, found)
        record |= {"Cost": trial.cost if result.cost else None, "Cycle time": trial.cycle_time}
        record |= {simulation.in_words(target): target.figure for target in trial.targets}
        for target in trial.confirmation or ():
            record[f"{simulation.in_words(target)}, on fresh seeds"] = target.figure
        records.append(record)
    tried = f"The search tried {len(found.trials):,} of the {found.combinations:,} combinations."
    return ResultTable.of(f"Sweep: {result.label}", records, tried if found.is_search else "")


def _verdict_of(trial: SweepTrial, found: SweepResult) -> str:
    if not trial.targets and trial.verdict != "unstable":
        return ""
    words = _VERDICT_WORDS[trial.verdict]
    if trial == found.cheapest:
        return f"{words}, and the cheapest"
    return f"{words} on fresh seeds" if trial.confirmation and trial.verdict != "met" else words


def _table(
    title: str, results: Sequence[ScenarioResult], records_of: Callable[[ScenarioResult], Iterable[Record]], note: str
) -> ResultTable:
    records: list[Record] = [
        {"Scenario": result.label if len(results) > 1 else None, **record}
        for result in results
        for record in records_of(result)
    ]
    return ResultTable.of(title, records, note)
