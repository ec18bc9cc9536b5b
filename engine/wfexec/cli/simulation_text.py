"""Formats a simulation's results as lines of text for the terminal: the answers, the cautions, and then the details."""

from collections.abc import Iterator, Sequence

from wfexec.cli.output import in_columns, indented
from wfexec.simulation.figures import Difference, Figure, format_column, format_figure
from wfexec.simulation.report.answer import describe_costed_time
from wfexec.simulation.report.cautions import merged_cautions
from wfexec.simulation.results import MeasureResult, ScenarioResult, Sensitivity, SimulationResults, SweepResult
from wfsl.problems import counted

_MOST_TASKS = 25

Column = list[str]  # its heading comes first


def format_simulation(simulation: SimulationResults) -> Iterator[str]:
    results = list(simulation.scenarios.values())
    for result in results:
        yield f"{result.name}{f' ({result.label})' if result.label != result.name else ''}: {_format_extent(result)}"
        yield from indented(_format_answer(result))
        yield ""
    for result in results[1:]:
        yield f"{result.name} against {results[0].name}, paired by replication:"
        yield from indented(_table(_comparison_columns(simulation, results[0], result)))
        yield ""
    if cautions := merged_cautions(simulation):
        yield from [*(f"warning: {caution}" for caution in cautions), ""]
    for result in results:
        yield f"{result.name} in detail:"
        yield from indented(_format_details(result))
    if any(result.replications > 1 for result in results):
        yield f"Seed {simulation.seed}. ± is half of a 95% confidence interval."
    else:
        yield f"Seed {simulation.seed}. One replication gives no intervals; try --replications 10."


def _format_extent(result: ScenarioResult) -> str:
    warmup = f", the first {format_figure(result.warmup, 'duration')} not measured" if result.warmup else ""
    warmup += " (`warmup auto`)" if result.warmup and result.is_warmup_automatic else ""
    length = format_figure(result.length, "duration")
    return f"{counted(result.replications, 'replication')} of {result.workflow}, {length} long{warmup}"


def _format_answer(result: ScenarioResult) -> Iterator[str]:
    cases = result.cases
    times = [result.cycle_time.mean, result.cycle_time.p50, result.cycle_time.p90, result.wait.mean]
    mean, median, p90, wait = format_column(times)
    rows = [("target", f"{target.text}: {target.verdict} ({target.figure})") for target in result.targets]
    rows += [("sweep", result.sweep.conclusion)] if result.sweep else []
    rows += [("cycle time", f"{mean}; median {median}; 90th percentile {p90}"), ("waiting", wait)]
    if result.unserved and result.unserved.mean:
        rows.append(("unserved", f"{result.unserved} baulked, gave up, were turned away or were sent home"))
    if result.cost:
        rows.append(("cost", f"{result.cost} in {describe_costed_time(result)}; per case {result.cost_per_case}"))
    for measure in result.measures.values():
        rows += _measure_rows(measure)
    rows += [(f"managers ({name})", f"{utilisation} in use") for name, utilisation in result.managers.items()]
    rows += [("bottleneck", result.bottleneck.conclusion)] if result.bottleneck else []
    rows += [("sensitivity", result.sensitivity.conclusion)] if result.sensitivity else []
    if (precision := result.precision) and precision.reached is not None:
        rows.append(("precision", f"within {precision.reached:.2%}; the least precise is {precision.figure}"))
    outcomes = f"{cases.finished:,} finished + {cases.failed:,} failed + {cases.inside:,} inside"
    rows.append(("cases", f"{cases.arrived:,} arrived = {outcomes}; the times cover {cases.measured:,}"))
    yield from in_columns(rows)


def _measure_rows(measure: MeasureResult) -> list[tuple[str, str]]:
    labels = [measure.label, *(f"  {measure.split} = {name}" for name in measure.groups)]
    summaries = [measure.overall, *measure.groups.values()]
    figures = format_column([summary.mean for summary in summaries])
    texts = [f"{text}, of {counted(one.count, 'case')}" for text, one in zip(figures, summaries, strict=True)]
    texts[0] += f"; {measure.left_out:,} more had no value" if measure.left_out else ""
    return list(zip(labels, texts, strict=True))


def _format_details(result: ScenarioResult) -> Iterator[str]:
    tasks = _table(_task_columns(result))
    if (left_out := len(result.tasks) - _MOST_TASKS) > 0:
        tasks.append(f"{counted(left_out, 'task')} with less waiting are left out; --json gives them all")
    tables = [tasks, _table(_resource_columns(result))]
    tables += [_table(_sweep_columns(result.sweep))] if result.sweep else []
    tables += [_table(_sensitivity_columns(result.sensitivity))] if result.sensitivity else []
    for table in tables:
        if len(table) > 1:
            yield from [*table, ""]


def _table(columns: list[Column]) -> list[str]:
    return in_columns(list(zip(*columns, strict=True)))


def _column(heading: str, figures: Sequence[Figure | None]) -> Column:
    """Formats figures, with one unit for all those of a kind."""
    texts = [""] * len(figures)
    for unit in {figure.unit for figure in figures if figure}:
        alike = {index: figure for index, figure in enumerate(figures) if figure and figure.unit == unit}
        for index, text in zip(alike, format_column(list(alike.values())), strict=True):
            texts[index] = text
    return [heading, *texts]


def _columns_in_one_unit(columns: list[tuple[str, Sequence[Figure | None]]]) -> list[Column]:
    _, *texts = _column("", [figure for _, figures in columns for figure in figures])
    height = len(columns[0][1])
    return [[heading, *texts[index * height : (index + 1) * height]] for index, (heading, _) in enumerate(columns)]


def _tasks_shown(result: ScenarioResult) -> list[str]:
    shown = set(sorted(result.tasks, key=lambda path: -result.tasks[path].share_of_waiting)[:_MOST_TASKS])
    return [path for path in result.tasks if path in shown]


def _task_columns(result: ScenarioResult) -> list[Column]:
    paths = _tasks_shown(result)
    tasks = [result.tasks[path] for path in paths]
    notes = []
    for task in tasks:
        problems = {"failed": task.failed, "left the queue": task.abandoned, "late": task.late}
        problems |= {"turned away or sent home": task.turned_away, "interrupted": task.interrupted}
        notes.append(", ".join(f"{count:,} {kind}" for kind, count in problems.items() if count))
    waits = [task.wait for task in tasks]
    return [
        ["task", *paths],
        ["count", *(f"{task.count:,}" for task in tasks)],
        *_columns_in_one_unit([("wait", [one.mean for one in waits]), ("90th percentile", [one.p90 for one in waits])]),
        _column("takes", [task.duration for task in tasks]),
        _column("queue", [task.queue for task in tasks]),
        ["longest", *(f"{task.longest_queue:,}" for task in tasks)],
        ["", *notes],
    ]


def _resource_columns(result: ScenarioResult) -> list[Column]:
    resources = result.resources.values()
    columns = [
        _column("on duty", [one.on_duty for one in resources]),
        _column("in use", [one.utilisation for one in resources]),
        ["95% of the time", *(f"up to {one.occupancy.p95:,}" if one.occupancy else "" for one in resources)],
        _column("blocked", [one.blocked for one in resources]),
        _column("broken down", [one.down for one in resources]),
        _column("queue", [one.queue for one in resources]),
        ["longest", *(f"{one.longest_queue:,}" for one in resources)],
        _column("overtime", [one.overtime for one in resources]),
        _column("cost", [one.cost if result.cost else None for one in resources]),
    ]
    return [["resource", *result.resources], *(column for column in columns if any(column[1:]))]


def _sweep_columns(sweep: SweepResult) -> list[Column]:
    trials = sweep.trials
    verdicts = []
    for trial in trials:
        verdict = "too short to settle" if trial.settling == "unsettled" else trial.verdict
        verdict += " on fresh seeds" if trial.confirmation and trial.verdict != "met" else ""
        verdicts.append(f"{verdict}, the cheapest" if trial is sweep.cheapest else verdict)
    has_costs = any(trial.cost.mean is not None for trial in trials)
    return [
        ["sweep", *(trial.label for trial in trials)],
        *([_column("cost", [trial.cost for trial in trials])] if has_costs else []),
        _column("cycle time", [trial.cycle_time for trial in trials]),
        *(
            _column(target.text, [trial.targets[index].figure for trial in trials])
            for index, target in enumerate(trials[0].targets)
        ),
        ["", *verdicts],
    ]


def _sensitivity_columns(sensitivity: Sensitivity) -> list[Column]:
    rows = [
        (f"{factor.label} {step}", effects)
        for factor in sensitivity.factors
        for step, effects in ((factor.lowered_by, factor.lowered), (factor.raised_by, factor.raised))
        if effects
    ]
    return [
        ["what matters most", *(label for label, _ in rows)],
        *(_column(label, [effects.get(key) for _, effects in rows]) for key, label in sensitivity.figures.items()),
    ]


def _comparison_columns(simulation: SimulationResults, base: ScenarioResult, result: ScenarioResult) -> list[Column]:
    waits = {f"{path}.wait" for path in _tasks_shown(base) if base.tasks[path].share_of_waiting}
    rows = [
        row
        for row in simulation.rows
        if result.name in row.differences and (row.section != "Tasks" or row.key in waits)
    ]
    differences: list[Difference] = [row.differences[result.name] for row in rows]
    figures: list[tuple[str, Sequence[Figure | None]]] = [
        (one.name, [row.figures[one.name] for row in rows]) for one in (base, result)
    ]
    return [
        ["", *(row.label for row in rows)],
        *_columns_in_one_unit([*figures, ("difference", differences)]),
        ["", *("" if one.mean is None else one.verdict for one in differences)],
    ]
