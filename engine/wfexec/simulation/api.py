"""The simulator's entry points. None of them runs a workflow's code or touches the store."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from wfexec import system
from wfexec.errors import Refusal
from wfexec.simulation import jobs as work
from wfexec.simulation.comparison import rows_of
from wfexec.simulation.cost_spans import cost_warnings
from wfexec.simulation.csv_files import join_parts, model_columns, require_replaceable
from wfexec.simulation.experiment import Experiment, prepare
from wfexec.simulation.process_pool import PoolJob, ProcessPool
from wfexec.simulation.replication import Progress
from wfexec.simulation.results import ScenarioResult, SimulationResults
from wfexec.simulation.rounds import Rounds, together
from wfexec.simulation.study import ReplicationJob, study
from wfexec.simulation.summary import ResultBuilder
from wfexec.simulation.sweeps import expected_trials
from wfexec.simulation.tally import ReplicationTally
from wfexec.simulation.trace import Trace
from wfexec.simulation.warmup import with_warmup
from wfexec.writing.guard import OverwriteGuard
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.loader.files import program_from, read_program
from wfsl.model.program import Program
from wfsl.problems import describe_file_error

Place = str | os.PathLike[str]
_Answer = TypeVar("_Answer")
# These are codes of the checker's warnings.
_MISLEADING_MODELS = ("per-case-resource", "per-case-batch", "mixed-batch", "no-unit")
_MOST_JOBS = 1_000
_SHARE_OF_LATER_ROUNDS = 0.2  # the jobs that are expected to follow a round, as a share of its own
_INTERIM_EVERY = 0.5  # the least number of seconds between interim figures
_INTERIM_SHARE = 0.05  # the largest share of the time that may go into them


class Simulation(SimulationResults):
    """The results of one call of `simulate`."""

    __slots__ = ()

    def report(self) -> str:
        """Returns the results as a self-contained HTML page."""
        from wfexec.simulation.report.page import page

        return page(self)

    def workbook(self) -> bytes:
        """Returns the answer and the tables as the content of an .xlsx file."""
        from wfexec.simulation.report.workbook import workbook_of

        return workbook_of(self)


def simulate(
    path: Place,
    scenarios: Sequence[str] = (),
    *,
    seed: int = 0,
    jobs: int | None = None,
    cases: int | None = None,
    replications: int | None = None,
    sensitivity: bool = False,
    policy: Place | None = None,
    csv: Place | None = None,
    text: str | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
    interim: Callable[[Simulation], None] | None = None,
) -> Simulation:
    """Simulates these scenarios, or the file's first, and compares the others with the first of them.

    With `sensitivity`, each result also ranks its assumptions by how much they matter.
    `csv` is a folder for cases.csv and events.csv, and `text` is used in place of the file's contents. `progress` is
    told the share that is done. With `cancel`, all work is done in other processes, and setting it raises `Cancelled`.
    `interim` is given the figures of the replications so far now and then, without any verdicts.
    """
    if jobs is not None and not 1 <= jobs <= _MOST_JOBS:
        raise Refusal(f"the number of jobs must be from 1 to {_MOST_JOBS:,}, not {jobs}")
    program, cautions = _checked_program(path, text, policy)
    names: Sequence[str | None] = [scenarios] if isinstance(scenarios, str) else scenarios or [None]
    experiments = [prepare(program, name, seed, cases, replications) for name in dict.fromkeys(names)]
    with _csv_tables_in(csv, experiments, OverwriteGuard(program)) as tables:
        job_for = tables.job_for if tables else lambda experiment, number: partial(work.replicate, experiment, number)
        with ProcessPool(jobs or system.usable_cores(), cancel) as pool:
            runner = _Runner(pool, _expected_jobs(experiments, sensitivity), progress)
            results = _results(runner, experiments, job_for, sensitivity, interim)
    for result in results:
        result.warnings.extend(cautions)
    if progress:
        progress(1.0)
    return Simulation(seed, {result.name: result for result in results}, rows_of(results), program)


def against_baseline(simulation: Simulation, baseline: Simulation, name: str) -> Simulation:
    """Compares some results with the first scenario of another simulation, which is put before them under this name."""
    first = next(iter(baseline.scenarios.values()))
    results = [replace(first, name=name, label=name), *simulation.scenarios.values()]
    for index, result in enumerate(results[1:], 1):
        warnings = cost_warnings([first, result])
        results[index] = replace(result, warnings=list(dict.fromkeys([*result.warnings, *warnings])))
    scenarios = {result.name: result for result in results}
    return Simulation(simulation.seed, scenarios, rows_of(results), simulation.program, {name: baseline.program})


class _Runner:
    """Gives rounds of jobs to the pool, and reports the progress although the number of rounds is not known."""

    def __init__(self, pool: ProcessPool, expected_jobs: float, progress: Progress | None) -> None:
        self._pool = pool
        self._jobs_to_come = expected_jobs
        self._progress = progress or (lambda share: None)
        self._done = 0.0

    def run(self, jobs: list[PoolJob[Any]], on_results: Callable[[list[Any]], None] = lambda _: None) -> list[Any]:
        self._jobs_to_come = max(self._jobs_to_come - len(jobs), _SHARE_OF_LATER_ROUNDS * len(jobs), 1)
        begin = self._done
        width = (1 - begin) * len(jobs) / (len(jobs) + self._jobs_to_come)
        self._done += width
        return self._pool.run(jobs, lambda share: self._progress(begin + share * width), on_results)

    def finish(self, parts: Sequence[Rounds[_Answer]]) -> list[_Answer]:
        rounds = together(parts)
        try:
            jobs = next(rounds)
            while True:
                jobs = rounds.send(self.run(jobs))
        except StopIteration as stop:
            return list(stop.value)


def _expected_jobs(experiments: list[Experiment], sensitivity: bool) -> float:
    """Estimates how many replications a simulation takes in all. Only the progress depends on it."""
    expected = 0.0
    for experiment in experiments:
        variations = 2 * (len(experiment.workflow.tasks) + len(experiment.program.resources)) if sensitivity else 0
        expected += experiment.replications * (1 + _SHARE_OF_LATER_ROUNDS + expected_trials(experiment) + variations)
    return expected


def _results(
    runner: _Runner,
    prepared: list[Experiment],
    job_for: ReplicationJob,
    sensitivity: bool,
    interim: Callable[[Simulation], None] | None,
) -> list[ScenarioResult]:
    warmups = runner.finish([with_warmup(experiment) for experiment in prepared])
    experiments = [experiment for experiment, _ in warmups]
    # The scenarios take turns, so that they can be compared early.
    turns = sorted((number, index) for index, one in enumerate(experiments) for number in range(one.replications))
    on_results = _InterimFigures(experiments, interim).take if interim else lambda _: None
    done = runner.run([job_for(experiments[index], number) for number, index in turns], on_results)
    tallies: list[list[ReplicationTally]] = [[] for _ in experiments]
    for (_, index), tally in zip(turns, done, strict=True):
        tallies[index].append(tally)
    studies = [study(one, own, job_for, sensitivity) for one, own in zip(experiments, tallies, strict=True)]
    results = runner.finish(studies)
    for (_, warnings), result in zip(warmups, results, strict=True):
        result.warnings.extend([*warnings, *cost_warnings([results[0], result])])
    return results


class _InterimFigures:
    """Reports the figures so far while a simulation is running."""

    def __init__(self, experiments: list[Experiment], receive: Callable[[Simulation], None]) -> None:
        self._program = experiments[0].program
        self._experiments = experiments
        self._receive = receive
        self._rounds = 0  # how many replications of each scenario the last figures had
        self._not_before = 0.0

    def take(self, tallies: list[ReplicationTally]) -> None:
        """Reports new figures if they are due. In `tallies`, the scenarios take turns."""
        count = len(self._experiments)
        rounds = min(len(tallies) // count, *(experiment.replications for experiment in self._experiments))
        is_complete = all(experiment.replications == rounds for experiment in self._experiments)
        if rounds == self._rounds or is_complete or (began := time.monotonic()) < self._not_before:
            return
        self._rounds = rounds
        results = [
            ResultBuilder(replace(experiment, replications=rounds), tallies[index : rounds * count : count]).result()
            for index, experiment in enumerate(self._experiments)
        ]
        scenarios = {result.name: result for result in results}
        self._receive(Simulation(self._experiments[0].seed, scenarios, rows_of(results), self._program))
        self._not_before = began + max(_INTERIM_EVERY, (time.monotonic() - began) / _INTERIM_SHARE)


def record_trace(
    path: Place,
    scenario: str | None = None,
    *,
    seed: int = 0,
    text: str | None = None,
    cancel: threading.Event | None = None,
) -> Trace:
    """Returns a trace of the start of the first replication that `simulate` runs with this seed."""
    experiment = prepare(_checked_program(path, text, None)[0], scenario, seed, None, 1)
    with ProcessPool(1, cancel) as pool:
        return pool.run([partial(work.trace_first_replication, experiment)])[0]


def _checked_program(path: Place, text: str | None, policy: Place | None) -> tuple[Program, list[str]]:
    """Returns the program, with those of the checker's warnings that put every figure in doubt."""
    program = read_program(path) if text is None else program_from(text, path)
    if policy is not None:
        from wfexec.runtime.policy import with_policy_file

        program = with_policy_file(program, policy)
    problems = check_program(program)
    refuse_errors(problems)
    return program, [f"{one.message}; {one.fix}" for one in problems if one.code in _MISLEADING_MODELS]


class _CsvTables:
    """Makes jobs that also write their replication's CSV rows, each to a temporary file of its own."""

    def __init__(self, experiments: list[Experiment], scratch: Path) -> None:
        self._names = [experiment.name for experiment in experiments]
        self._columns = model_columns(experiments)
        self._scratch = scratch
        self._parts: dict[tuple[int, int], Path] = {}

    def job_for(self, experiment: Experiment, number: int) -> PoolJob[ReplicationTally]:
        part = self._scratch / str(len(self._parts))
        self._parts[self._names.index(experiment.name), number] = part
        return partial(work.replicate_with_csv, experiment, number, part, self._columns)

    def join_into(self, folder: Path) -> None:
        join_parts([part for _, part in sorted(self._parts.items())], self._columns, folder)


@contextmanager
def _csv_tables_in(
    folder: Place | None, experiments: list[Experiment], guard: OverwriteGuard
) -> Iterator[_CsvTables | None]:
    """Writes the tables if there is a folder for them. Existing files are replaced only if all goes well."""
    if folder is None:
        yield None
        return
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        require_replaceable(Path(folder), guard)
        with tempfile.TemporaryDirectory(prefix=".parts-", dir=folder) as scratch:
            tables = _CsvTables(experiments, Path(scratch).absolute())
            yield tables
            tables.join_into(Path(folder))
    except OSError as error:
        raise Refusal(f"cannot write into `{folder}`: {describe_file_error(error)}") from None
