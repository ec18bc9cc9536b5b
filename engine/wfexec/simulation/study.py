"""One scenario, made ready: all that can be refused has been, and what is left can be sent to another process."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from wfexec.datasets.arrivals import Arrivals, read_arrivals
from wfexec.datasets.drawn import Use, read_samples, uses_in
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.compiled import CompiledProgram
from wfexec.kernel.expressions import coercions
from wfexec.refusal import Refusal
from wfexec.simulation.evaluating import Outside
from wfsl import limits
from wfsl.check.parameters import types_of
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.model.scenarios import Gaps, Replay, Scenario
from wfsl.model.wards import lone_ward, names_sent_for
from wfsl.problems import did_you_mean, listing
from wfsl.reading.files import read_program
from wfsl.syntax.literals import spell_duration
from wfsl.values import Value, Values

DEFAULT = "default"  # the scenario of a file that has none
_A_MONDAY = 1_704_067_200.0


@dataclass(frozen=True, slots=True)
class Study:
    sources: tuple[tuple[Path, str], ...]  # the main file first
    policy: Path | None
    name: str
    seed: int
    replications: int
    length: float | None
    cases: int | None
    warmup: float
    samples: Values
    replay: Arrivals | None
    swept: dict[str, tuple[int, bool]] = field(default_factory=dict)  # by resource: how many, and if they are extra

    @property
    def program(self) -> Program:
        return _compiled(_Files(self.sources, self.policy))[0]

    @property
    def plan(self) -> CompiledProgram:
        return _compiled(_Files(self.sources, self.policy))[1]

    @property
    def scenario(self) -> Scenario:
        return scenario_named(self.program, self.name)

    @property
    def workflow(self) -> Workflow:
        return workflow_of(self.program, self.scenario)

    @property
    def epoch(self) -> float:
        return self.replay.epoch if self.replay else _A_MONDAY

    @property
    def first_weekday(self) -> int:
        return self.replay.weekday if self.replay else 0

    def outside(self, replication: int = 0) -> Outside:
        return Outside(self.program, self.plan, self.seed * limits.REPLICATIONS + replication, self.samples)


def prepare(program: Program, name: str | None, seed: int, cases: int | None, replications: int | None) -> Study:
    """`cases` and `replications` take the place of the scenario's own. The program has been checked."""
    scenario = scenario_named(program, name)
    workflow, sources = workflow_of(program, scenario), tuple((path, t.text) for path, t in program.trees.items())
    policy = next(iter(program.policy_files), None)
    samples = read_samples(program, _uses(program, scenario, workflow))
    outside = Outside(*_compiled(_Files(sources, policy, program)), seed, samples)

    def setting(line: str) -> Value:
        finish = coercions.count if line in ("cases", "replications") else coercions.duration
        return outside.value(value, line, finish) if (value := scenario.setting(line)) else None

    length, cases = (setting("length"), setting("cases")) if cases is None else (None, cases)
    replications = setting("replications") or 1 if replications is None else replications
    replay = _replay(program, scenario, workflow)
    cases = 1 if cases is None and not scenario.arrivals else cases
    study = Study(
        sources, policy, scenario.name, seed, replications, length, cases, setting("warmup") or 0, samples, replay
    )
    _require_sense(study, scenario, workflow)
    return study


def scenario_named(program: Program, name: str | None) -> Scenario:
    """In full. With no name, the main file's first."""
    known = program.scenarios
    if not known and name in (None, DEFAULT):
        return Scenario(workflow_of(program, None).at, DEFAULT)
    if name is not None and name not in known:
        hint = did_you_mean(name, known) or (f"there is {listing(known)}" if known else "the file has none")
        raise Refusal(f"no scenario is named `{name}`; {hint}")
    return program.scenario_in_full(known[name or next(iter(known))])


def workflow_of(program: Program, scenario: Scenario | None) -> Workflow:
    if workflow := program.workflows[scenario.workflow.name] if scenario and scenario.workflow else program.main:
        return workflow
    raise Refusal(f"`{program.path.name}` declares no workflow; add one, or simulate the file that imports this")


@dataclass(frozen=True, slots=True)
class _Files:
    """The files of a program. Only a process that was sent a study has to read them again."""

    sources: tuple[tuple[Path, str], ...]
    policy: Path | None
    already_read: Program | None = field(default=None, compare=False)


@lru_cache(maxsize=1)
def _compiled(files: _Files) -> tuple[Program, CompiledProgram]:
    main_file = files.sources[0][0]
    program = files.already_read or read_program(main_file, dict(files.sources).__getitem__, policy=files.policy)
    return program, compile_program(program)


def _uses(program: Program, scenario: Scenario, workflow: Workflow) -> list[Use]:
    steps = program.parts if program.composes else ()
    errands = [lone_ward(program, name).definition for name in (*names_sent_for(program), *steps)]
    outer = [workflow, *(errand.workflow for errand in errands if errand.workflow)]
    tasks = [task for one in outer for flow in program.workflows_used_by(one) for task in flow.tasks]
    uses = list(uses_in(program, [*tasks, *(errand.layers[0] for errand in errands)]))
    uses += [(f"`{given.name}`", given.value, False) for given in (*scenario.arguments, *scenario.capacities)]
    uses += [(f"`{given.name}`", given.value, given.name in ("length", "warmup")) for given in scenario.settings]
    uses += [("the managers' time", managers.takes, True) for managers in scenario.managers]
    uses += [("a cost", price.value, False) for price in scenario.prices]
    drawn = [line for line in scenario.arrivals if not isinstance(line, Replay)]
    return uses + [("the arrivals", line.value, isinstance(line, Gaps)) for line in drawn]


def _replay(program: Program, scenario: Scenario, workflow: Workflow) -> Arrivals | None:
    line = next((line for line in scenario.arrivals if isinstance(line, Replay)), None)
    inputs = types_of(program, workflow.inputs)
    return read_arrivals(line.file, line.columns, inputs, line.unit, line.order) if line else None


def _require_sense(study: Study, scenario: Scenario, workflow: Workflow) -> None:
    for what, count, most in (
        ("replications", study.replications, limits.REPLICATIONS),
        ("cases", study.cases, limits.CASES),
    ):
        if count is not None and not 1 <= count <= most:
            raise Refusal(f"the number of {what} must be from 1 to {most:,}, not {count:,}")
    if study.length is None and study.cases is None and study.replay is None:
        raise Refusal(f"the arrivals of `{study.name}` never end; add a line such as `length 28 d` or `cases 10000`")
    if study.length is not None and study.warmup >= study.length:
        lengths = (
            f"a `length` of {spell_duration(study.length)} includes its `warmup` of {spell_duration(study.warmup)}"
        )
        raise Refusal(f"nothing of `{study.name}` would be measured: {lengths}; make the `length` longer")
    given = {argument.name for argument in scenario.arguments}
    rows = study.replay.inputs if study.replay else [{}]
    for wanted in (one.name for one in workflow.inputs if one.value is None and one.name not in given):
        if not all(wanted in row for row in rows):
            cause = "some rows of the arrivals give none" if study.replay else "it has no default"
            fix = f"give it in a scenario, as in `scenario {study.name} for {workflow.name}({wanted} = …) {{ … }}`"
            raise Refusal(f"each case needs the input `{wanted}`, and {cause}; {fix}")
