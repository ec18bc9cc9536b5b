"""Lines the figures of several scenarios up, each with its difference from the first."""

from collections.abc import Iterator, Sequence

from wfexec.simulation.cost_spans import are_costs_comparable
from wfexec.simulation.figures import Difference, Figure
from wfexec.simulation.results import UNSERVED, ComparisonRow, ScenarioResult

_SECTIONS = ("Cases", "Measures", "Resources", "Tasks")


def rows_of(results: Sequence[ScenarioResult]) -> list[ComparisonRow]:
    """Compares results with the first of them. They may come from different calls or files.

    Their names must differ, so rename a baseline with `dataclasses.replace` if need be. A difference is paired by
    replication if both results have the same seed.
    """
    rows: dict[str, ComparisonRow] = {}
    has_unserved = any(result.unserved and result.unserved.mean for result in results)
    for result in results:
        for section, key, label, figure in _figures(result, has_unserved):
            is_alike = section != "Measures" or _has_same_measure(result, results[0], key.partition("[")[0])
            is_alike &= key != "cost" or are_costs_comparable([results[0], result])
            # One row has one unit, so a measure that has become another kind of figure gets a row of its own.
            is_other_unit = key in rows and any(one.unit != figure.unit for one in rows[key].figures.values())
            row_key = f"{key} ({figure.unit})" if is_other_unit else key
            row = rows.setdefault(row_key, ComparisonRow(row_key, section, label, {}, {}))
            if is_alike and (base := row.figures.get(results[0].name)):
                row.differences[result.name] = Difference.between(figure, base, result.seed == results[0].seed)
            row.figures[result.name] = figure
    return sorted(rows.values(), key=lambda row: _SECTIONS.index(row.section))


def _has_same_measure(result: ScenarioResult, base: ScenarioResult, name: str) -> bool:
    return name in base.measures and result.measures[name].definition == base.measures[name].definition


def _figures(result: ScenarioResult, has_unserved: bool) -> Iterator[tuple[str, str, str, Figure]]:
    yield "Cases", "cycle_time", "Cycle time", result.cycle_time.mean
    yield "Cases", "cycle_time.p50", "Cycle time, median", result.cycle_time.p50
    yield "Cases", "cycle_time.p90", "Cycle time, 90th percentile", result.cycle_time.p90
    yield "Cases", "wait", "Waiting", result.wait.mean
    yield "Cases", "finished", "Finished without failing", result.finished
    if has_unserved and result.unserved:
        yield "Cases", UNSERVED, "Went unserved", result.unserved
    if result.cost and result.cost_per_case:
        yield "Cases", "cost", "Cost", result.cost
        yield "Cases", "cost_per_case", "Cost per case", result.cost_per_case
    for name, measure in result.measures.items():
        yield "Measures", name, measure.label, measure.overall.mean
        for group, summary in measure.groups.items():
            yield "Measures", f"{name}[{group}]", f"{measure.label}, {measure.split} = {group}", summary.mean
    for name, resource in result.resources.items():
        yield "Resources", f"{name}.utilisation", f"{resource.label}, in use", resource.utilisation
    for name, utilisation in result.managers.items():
        yield "Resources", f"managers[{name}]", f"Task managers ({name}), in use", utilisation
    for path, task in result.tasks.items():
        yield "Tasks", f"{path}.wait", f"{path}, wait", task.wait.mean
