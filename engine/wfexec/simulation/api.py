"""What programs do with the simulator. None of it runs a file's code, and none of it touches the store."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from wfexec import system
from wfexec.datasets.drawn import read_samples
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.expressions.operators import number
from wfexec.refusal import Refusal
from wfexec.simulation import cautions
from wfexec.simulation import jobs as work
from wfexec.simulation.calendars import Week, week_in
from wfexec.simulation.comparing import rows_of
from wfexec.simulation.crew import Job, do_all
from wfexec.simulation.evaluating import Outside
from wfexec.simulation.film import Film
from wfexec.simulation.replication import Progress
from wfexec.simulation.results import Findings, ScenarioResult
from wfexec.simulation.study import Study, prepare, scenario_named
from wfexec.simulation.summary import Summary
from wfexec.simulation.tables import join_parts, own_columns, require_room
from wfexec.simulation.tally import Tally
from wfexec.simulation.targets import doubts_of, sweep_of, targets_of, trials_of
from wfexec.writing.guard import Guard
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.model.program import Program
from wfsl.model.scenarios import Rate
from wfsl.problems import file_trouble
from wfsl.reading.files import program_from, read_program

Place = str | os.PathLike[str]
_MOST_JOBS = 1_000
_INTERIM_EVERY = 0.5  # seconds at least
_INTERIM_SHARE = 0.05  # of the time at most


class Simulation(Findings):
    __slots__ = ()

    def report(self) -> str:
        """An HTML page that needs nothing else."""
        from wfexec.simulation.report.page import page

        return page(self)


def simulate(
    path: Place,
    scenarios: Sequence[str] = (),
    *,
    seed: int = 0,
    jobs: int | None = None,
    cases: int | None = None,
    replications: int | None = None,
    policy: Place | None = None,
    csv: Place | None = None,
    text: str | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
    interim: Callable[[Simulation], None] | None = None,
) -> Simulation:
    """Simulates these scenarios, or the file's first, and compares the others with the first of them.

    `csv` is a folder for cases.csv and events.csv, and `text` stands in place of what the file holds. `progress` is
    told the share that is done. With `cancel`, all work is done in other processes, and setting it raises `Cancelled`.
    `interim` is given the figures of the replications so far now and then, without targets or sweeps.
    """
    if jobs is not None and not 1 <= jobs <= _MOST_JOBS:
        raise Refusal(f"the number of jobs must be from 1 to {_MOST_JOBS:,}, not {jobs}")
    program = _checked(path, text, policy)
    names: Sequence[str | None] = [scenarios] if isinstance(scenarios, str) else scenarios or [None]
    studies = [prepare(program, name, seed, cases, replications) for name in dict.fromkeys(names)]
    trials = [trials_of(study) for study in studies]
    own = [(study, number) for study in studies for number in range(study.replications)]
    todo: list[Job[Tally]] = [partial(work.replicate, study, number) for study, number in own]
    with _parts_in(csv, len(own), columns := own_columns(studies), Guard(program)) as parts:
        todo[: len(parts)] = [
            partial(work.replicate_in_writing, *one, at, columns) for one, at in zip(own, parts, strict=False)
        ]
        todo += [partial(work.replicate, one, n) for some in trials for one in some for n in range(one.replications)]
        # The scenarios take turns, so that they can be compared early.
        order = sorted(range(len(own)), key=lambda place: own[place][1]) + list(range(len(own), len(todo)))
        on_results = _InterimFigures(program, studies, interim).take if interim else None
        done = do_all([todo[place] for place in order], jobs or system.usable_cores(), progress, cancel, on_results)
        tallies = (tally for _, tally in sorted(zip(order, done, strict=True), key=lambda pair: pair[0]))
    results = [_result(study, tallies) for study in studies]
    for study, result in zip(studies[1:], results[1:], strict=True):
        result.warnings.extend(cautions.of_costs(study, [results[0], result]))
    for position, tried in enumerate(trials):
        if tried:
            found = [_result(one, tallies) for one in tried]
            warnings = [f"in the sweep, {warning}" for warning in cautions.of_costs(tried[0], found)]
            result, sweep = results[position], sweep_of(list(zip(tried, found, strict=True)))
            results[position] = replace(result, sweep=sweep, warnings=result.warnings + warnings)
    return Simulation(seed, {result.name: result for result in results}, rows_of(program, results), program)


class _InterimFigures:
    def __init__(self, program: Program, studies: list[Study], receive: Callable[[Simulation], None]) -> None:
        self._program = program
        self._studies = studies
        self._receive = receive
        self._rounds = 0  # of replications, as last told
        self._not_before = 0.0

    def take(self, tallies: list[Tally]) -> None:
        """Takes those that are done, in which the scenarios take turns."""
        count = len(self._studies)
        rounds = min(len(tallies) // count, *(study.replications for study in self._studies))
        is_complete = all(study.replications == rounds for study in self._studies)
        if rounds == self._rounds or is_complete or (began := time.monotonic()) < self._not_before:
            return
        self._rounds = rounds
        results = [
            Summary(replace(study, replications=rounds), tallies[place : rounds * count : count]).result()
            for place, study in enumerate(self._studies)
        ]
        scenarios = {result.name: result for result in results}
        self._receive(Simulation(self._studies[0].seed, scenarios, rows_of(self._program, results), self._program))
        self._not_before = began + max(_INTERIM_EVERY, (time.monotonic() - began) / _INTERIM_SHARE)


def film(
    path: Place,
    scenario: str | None = None,
    *,
    seed: int = 0,
    text: str | None = None,
    cancel: threading.Event | None = None,
) -> Film:
    """Of the first replication that `simulate` runs with this seed."""
    study = prepare(_checked(path, text, None), scenario, seed, None, 1)
    return do_all([partial(work.shoot, study)], 1, None, cancel)[0]


def week_of(program: Program, scenario: str) -> Week:
    """Only the scenario's own lines and the resources need be without errors."""
    whole = scenario_named(program, scenario)
    bare = program_from("wfsl 1", program.path)
    lines = [*(given.value for given in whole.capacities), *(x.value for x in whole.arrivals if isinstance(x, Rate))]
    lines += filter(None, (resource.capacity for resource in program.resources.values()))
    for line in lines:
        _alone(line.at.text, program.path.parent)
    samples = read_samples(program, [("the scenario", line, False) for line in lines])
    return week_in(program, whole, Outside(program, compile_program(bare), 0, samples))


def draws(expression: str, folder: Place, count: int = 2_000) -> list[float]:
    """Values of an expression that reads nothing but the tables in this folder."""
    program = _alone(expression, Path(folder))
    value = program.scenarios["alone"].arguments[0].value
    outside = Outside(program, compile_program(program), 0, read_samples(program, [("the duration", value, True)]))
    draw = outside.drawer(value, "preview", number)
    return [draw() for _ in range(count)]


def _alone(expression: str, folder: Path) -> Program:
    text = f"workflow Alone(value) {{ start enables end }}\nscenario alone for Alone(value = (\n{expression}\n)) {{}}"
    program = program_from(text, folder / "expression.wfsl")
    for problem in (problem for problem in check_program(program) if problem.severity == "error"):
        raise Refusal(f"this cannot be worked out by itself: {problem.message}")
    return program


def _checked(path: Place, text: str | None, policy: Place | None) -> Program:
    program = read_program(path) if text is None else program_from(text, path)
    if policy is not None:
        from wfexec.runtime.policy import under_policy

        program = under_policy(program, policy)
    refuse_errors(check_program(program))
    return program


def _result(study: Study, tallies: Iterator[Tally]) -> ScenarioResult:
    result = Summary(study, list(islice(tallies, study.replications))).result()
    return replace(result, targets=targets_of(study, result), warnings=[*result.warnings, *doubts_of(study, result)])


@contextmanager
def _parts_in(folder: Place | None, count: int, columns: Sequence[str], guard: Guard) -> Iterator[list[Path]]:
    """Files that were there stay as they are unless all goes well."""
    if folder is None:
        yield []
        return
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        require_room(Path(folder), guard)
        with tempfile.TemporaryDirectory(prefix=".parts-", dir=folder) as scratch:
            yield (parts := [Path(scratch, str(number)).absolute() for number in range(count)])
            join_parts(parts, columns, Path(folder))
    except OSError as error:
        raise Refusal(f"cannot write into `{folder}`: {file_trouble(error)}") from None
