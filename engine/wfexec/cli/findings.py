"""A simulation's results in words."""

from collections.abc import Iterator

from wfexec.cli.output import in_columns, indented
from wfexec.simulation.figures import spell_figure
from wfexec.simulation.results import Findings, ScenarioResult, Sweep
from wfsl.problems import counted

_MOST_TASKS = 25


def findings_in_words(simulation: Findings) -> Iterator[str]:
    results = list(simulation.scenarios.values())
    for result in results:
        yield f"{result.name}{f' ({result.label})' * (result.label != result.name)}: {_extent(result)}"
        yield from indented(_scenario(result))
        yield ""
    for result in results[1:]:
        yield f"{result.name} against {results[0].name}, paired by replication:"
        yield from indented(in_columns(list(_comparison(simulation, results[0], result))))
        yield ""
    if any(result.replications > 1 for result in results):
        yield f"Seed {simulation.seed}. ± is half of a 95% confidence interval."
    else:
        yield f"Seed {simulation.seed}. One replication gives no intervals; try --replications 10."


def _extent(result: ScenarioResult) -> str:
    warmup = f", the first {spell_figure(result.warmup, 'duration')} not measured" * bool(result.warmup)
    length = spell_figure(result.length, "duration")
    return f"{counted(result.replications, 'replication')} of {result.workflow}, {length} long{warmup}"


def _scenario(result: ScenarioResult) -> Iterator[str]:
    cases, time = result.cases, result.cycle_time
    fates = f"{cases.finished:,} finished + {cases.failed:,} failed + {cases.inside:,} inside"
    rows = [
        ("cases", f"{cases.arrived:,} arrived = {fates}"),
        ("cycle time", f"{time.mean}; median {time.p50}; 90th percentile {time.p90}"),
        ("waiting", str(result.wait.mean)),
    ]
    rows += [("cost", f"{result.cost}; per case {result.cost_per_case}")] * bool(result.cost)
    for measure in result.measures.values():
        rows.append((measure.label, str(measure.overall.mean)))
        rows += [(f"  {measure.split} = {name}", str(group.mean)) for name, group in measure.groups.items()]
    rows += [(f"managers ({name})", f"{utilisation} in use") for name, utilisation in result.managers.items()]
    if neck := result.bottleneck:
        rows.append(
            ("bottleneck", f"{neck.resource}, with {neck.share_of_waiting:.0%} of all waiting, most at {neck.task}")
        )
    rows += [("target", f"{target.text}: {target.verdict} ({target.figure})") for target in result.targets]
    yield from in_columns(rows)
    for table in (_tasks(result), _resources(result), _trials(result.sweep) if result.sweep else []):
        yield from ["", *in_columns(table)] if len(table) > 1 else ()
    if (left_out := len(result.tasks) - _MOST_TASKS) > 0:
        yield f"{counted(left_out, 'task')} with less waiting are left out; --json gives them all"
    yield from [result.sweep.conclusion] if result.sweep else ()
    yield from (f"warning: {warning}" for warning in result.warnings)


def _tasks_shown(result: ScenarioResult) -> list[str]:
    shown = set(sorted(result.tasks, key=lambda path: -result.tasks[path].share_of_waiting)[:_MOST_TASKS])
    return [path for path in result.tasks if path in shown]


def _tasks(result: ScenarioResult) -> list[list[str]]:
    table = [["task", "count", "wait", "90th percentile", "takes", "queue", "longest", ""]]
    for path in _tasks_shown(result):
        task = result.tasks[path]
        mishaps = {"failed": task.failed, "left the queue": task.abandoned, "late": task.late}
        notes = ", ".join(f"{count:,} {kind}" for kind, count in mishaps.items() if count)
        figures = task.wait.mean, task.wait.p90, task.duration, task.queue
        table.append([path, f"{task.count:,}", *map(str, figures), f"{task.longest_queue:,}", notes])
    return table


def _resources(result: ScenarioResult) -> list[list[str]]:
    table = [["resource", "on duty", "in use", "queue", "longest", "overtime", "cost" * bool(result.cost)]]
    for name, one in result.resources.items():
        figures = map(str, (one.on_duty, one.utilisation, one.queue))
        table.append([name, *figures, f"{one.longest_queue:,}", str(one.overtime), str(one.cost) * bool(result.cost)])
    return table


def _trials(sweep: Sweep) -> list[list[str]]:
    table = [["sweep", "cost", "cycle time", *(target.text for target in sweep.trials[0].targets), ""]]
    for trial in sweep.trials:
        figures = trial.cost, trial.cycle_time, *(target.figure for target in trial.targets)
        table.append([trial.label, *map(str, figures), trial.verdict + ", the cheapest" * (trial is sweep.cheapest)])
    return table


def _comparison(simulation: Findings, base: ScenarioResult, result: ScenarioResult) -> Iterator[list[str]]:
    yield ["", base.name, result.name, "difference"]
    waits = {f"{path}.wait" for path in _tasks_shown(base) if base.tasks[path].share_of_waiting}
    for row in simulation.rows:
        if result.name in row.differences and (row.section != "Tasks" or row.key in waits):
            yield [
                row.label,
                *map(str, (row.figures[base.name], row.figures[result.name], row.differences[result.name])),
            ]
