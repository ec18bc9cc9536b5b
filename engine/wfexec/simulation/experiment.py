"""Prepares a scenario for simulation, and refuses it if anything is wrong that can be known in advance."""

from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path

from wfexec.datasets.arrivals import Arrivals, read_arrivals
from wfexec.datasets.sample_columns import Use, read_samples, uses_in
from wfexec.errors import Refusal
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.compiled import CompiledProgram
from wfexec.kernel.expressions import coercions
from wfexec.kernel.expressions.compiler import Finish
from wfexec.simulation.calendars import Week, week_in
from wfexec.simulation.nights import require_clear_nights
from wfexec.simulation.scenario_evaluator import ScenarioEvaluator
from wfsl import limits
from wfsl.check.parameters import types_of
from wfsl.check.units import ambiguous_prices
from wfsl.loader.files import read_program
from wfsl.model.declarations import Workflow
from wfsl.model.policy_scope import names_run_by_policies, standalone_target
from wfsl.model.program import Program
from wfsl.model.scenarios import ArrivalGaps, ArrivalTable, CaseSource, Scenario
from wfsl.problems import did_you_mean, listing
from wfsl.syntax.literals import format_duration
from wfsl.values import Value, Values

DEFAULT = "default"  # the scenario of a file that has none
_A_MONDAY = 1_704_067_200.0
_SETTING_COERCIONS: dict[str, Finish] = {
    "length": coercions.duration,
    "warmup": coercions.duration,
    "cases": coercions.count,
    "replications": coercions.count,
    "replications until": coercions.factor,
    "demand": coercions.factor,
}
_FIRST_REPLICATIONS = 10  # of `replications until`
# Each purpose has seeds of its own, far from any that a user would type.
_FRESH_SEEDS = {"warmup": 1_000_000_007, "settling": 2_000_000_011, "confirmation": 3_000_000_019}


@dataclass(frozen=True, slots=True)
class Experiment:
    """A scenario with its settings and data worked out. It can be pickled and sent to another process."""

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
    # by resource: the count to try, and whether it is extra
    swept: dict[str, tuple[int, bool]] = field(default_factory=dict)
    params: Values = field(default_factory=dict)  # those that the scenario or a sweep sets
    demand: float = 1.0  # the factor on every rate of arrival
    closes: bool = False  # nobody arrives after the `length`
    added: dict[str, int] = field(default_factory=dict)  # by resource: how many more there are whenever it is on duty
    is_warmup_automatic: bool = False  # the `warmup` is 0 until `warmup.py` has chosen it
    precision: float | None = None  # of `replications until`; `replications` is then the number to begin with
    has_own_extent: bool = True  # the caller has not replaced the scenario's `length` or `cases`

    @property
    def program(self) -> Program:
        return _load(_ProgramFiles(self.sources, self.policy))[0]

    @property
    def compiled(self) -> CompiledProgram:
        return _load(_ProgramFiles(self.sources, self.policy))[1]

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

    @property
    def is_terminating(self) -> bool:
        """Whether its cases come to an end of their own, so that it needs no steady state."""
        return self.closes or self.replay is not None or not self.scenario.arrivals

    def week(self) -> Week:
        return week_in(self.program, self.scenario, self.new_evaluator(), self.swept, self.added)

    def on_fresh_seeds(self, purpose: str) -> "Experiment":
        """Returns the same experiment with random numbers that the scenario's own replications do not use."""
        return replace(self, seed=self.seed + _FRESH_SEEDS[purpose])

    def new_evaluator(self, replication: int = 0) -> ScenarioEvaluator:
        """Returns a new evaluator of the scenario's expressions, seeded for this replication."""
        return ScenarioEvaluator(
            self.program, self.compiled, self.seed * limits.REPLICATIONS + replication, self.samples, self.params
        )


def prepare(program: Program, name: str | None, seed: int, cases: int | None, replications: int | None) -> Experiment:
    """Returns the experiment for a scenario of a checked program. `cases` and `replications` override its own."""
    scenario = scenario_named(program, name)
    workflow = workflow_of(program, scenario)
    sources = tuple((path, tree.text) for path, tree in program.trees.items())
    policy = next(iter(program.policy_files), None)
    samples = read_samples(program, _uses(program, scenario, workflow))
    loaded = _load(_ProgramFiles(sources, policy, program))
    params = params_set_by(scenario, ScenarioEvaluator(*loaded, seed, samples))
    evaluator = ScenarioEvaluator(*loaded, seed, samples, params)
    precision = None
    if replications is None:
        precision = _setting(scenario, evaluator, "replications until")
        replications = _FIRST_REPLICATIONS if precision else _setting(scenario, evaluator, "replications") or 1
    experiment = Experiment(
        sources,
        policy,
        scenario.name,
        seed,
        replications,
        length=None,
        cases=cases,
        warmup=0,
        samples=samples,
        replay=_replay(program, scenario, workflow),
        params=params,
        closes=bool(scenario.setting("closes")),
        is_warmup_automatic=bool(scenario.setting("warmup auto")),
        precision=precision,
        has_own_extent=cases is None,
    )
    return with_params(experiment, {})


def with_params(experiment: Experiment, params: Values) -> Experiment:
    """Sets some more params, and works out the length, the warm-up and the demand, which may read them."""
    experiment = replace(experiment, params=experiment.params | params)
    scenario = experiment.scenario
    setting = partial(_setting, scenario, experiment.new_evaluator())
    length, cases = (setting("length"), setting("cases")) if experiment.has_own_extent else (None, experiment.cases)
    if experiment.is_warmup_automatic:
        warmup = min(experiment.warmup, length / 2) if length else experiment.warmup
    else:
        warmup = setting("warmup") or 0
    experiment = replace(
        experiment,
        length=length,
        cases=1 if cases is None and not (scenario.arrivals or scenario.present) else cases,
        warmup=warmup,
        demand=1.0 if (demand := setting("demand")) is None else demand,
    )
    _require_valid(experiment, scenario, experiment.workflow)
    return experiment


def _setting(scenario: Scenario, evaluator: ScenarioEvaluator, line: str) -> Value:
    return evaluator.value(value, line, _SETTING_COERCIONS[line]) if (value := scenario.setting(line)) else None


def params_set_by(scenario: Scenario, with_defaults: ScenarioEvaluator) -> Values:
    """Evaluates a scenario's `set` lines. They read the params as declared, so `set t = t * 2` doubles one."""
    return {given.name: with_defaults.value(given.value, given.name) for given in scenario.params}


def scenario_named(program: Program, name: str | None) -> Scenario:
    """Returns a scenario with all that it inherits through `like`. With no name, it returns the main file's first."""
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
class _ProgramFiles:
    """The files of a program. Only a process that was sent an experiment has to read them again."""

    sources: tuple[tuple[Path, str], ...]
    policy: Path | None
    already_read: Program | None = field(default=None, compare=False)


@lru_cache(maxsize=2)  # A study of sensitivity has a second text.
def _load(files: _ProgramFiles) -> tuple[Program, CompiledProgram]:
    main_file = files.sources[0][0]
    program = files.already_read or read_program(main_file, dict(files.sources).__getitem__, policy=files.policy)
    return program, compile_program(program)


def _uses(program: Program, scenario: Scenario, workflow: Workflow) -> list[Use]:
    steps = program.parts if program.composes else ()
    subtasks = [standalone_target(program, name).definition for name in (*names_run_by_policies(program), *steps)]
    outer = [workflow, *(subtask.workflow for subtask in subtasks if subtask.workflow)]
    tasks = [task for one in outer for flow in program.workflows_used_by(one) for task in flow.tasks]
    uses = list(uses_in(program, [*tasks, *(subtask.layers[0] for subtask in subtasks)]))
    uses += [(f"`{given.name}`", given.value, False) for given in (*scenario.arguments, *scenario.capacities)]
    uses += [(f"`{given.name}`", given.value, given.name in ("length", "warmup")) for given in scenario.settings]
    uses += [("the managers' time", managers.takes, True) for managers in scenario.managers]
    uses += [("a cost", price.value, False) for price in scenario.prices]
    uses += [("a breakdown", time, True) for line in scenario.breakdowns for time in (line.time_up, line.time_down)]
    uses += [("the cases present", line.count, False) for line in scenario.present]
    for source in (*scenario.arrivals, *scenario.present):
        uses += [(f"`{given.name}`", given.value, False) for given in source.arguments]
    for gaps in (line for line in scenario.arrivals if isinstance(line, ArrivalGaps)):
        uses += [("the lateness", gaps.lateness, True)] if gaps.lateness else []
        uses += [("the absence", gaps.absence, False)] if gaps.absence else []
    drawn = [line for line in scenario.arrivals if not isinstance(line, ArrivalTable)]
    return uses + [("the arrivals", line.value, isinstance(line, ArrivalGaps)) for line in drawn]


def _replay(program: Program, scenario: Scenario, workflow: Workflow) -> Arrivals | None:
    line = next((line for line in scenario.arrivals if isinstance(line, ArrivalTable)), None)
    if line is None:
        return None
    inputs = types_of(program, workflow.inputs)
    given = {argument.name for argument in (*scenario.arguments, *line.arguments)}
    defaulted = [one.name for one in workflow.inputs if one.value is not None and one.name not in given]
    return read_arrivals(line.file, line.columns, inputs, line.unit, line.order, defaulted)


def _require_valid(experiment: Experiment, scenario: Scenario, workflow: Workflow) -> None:
    for price in ambiguous_prices(scenario):
        raise Refusal(f"`{price.at.text}` could be the price of one shift or of 24 hours on duty; give it `per h`")
    require_clear_nights(scenario)
    for what, count, most in (
        ("replications", experiment.replications, limits.REPLICATIONS),
        ("cases", experiment.cases, limits.CASES),
    ):
        if count is not None and not 1 <= count <= most:
            raise Refusal(f"the number of {what} must be from 1 to {most:,}, not {count:,}")
    never_ends = any(not isinstance(line, ArrivalTable) for line in scenario.arrivals)
    if experiment.length is None and experiment.cases is None and never_ends:
        raise Refusal(
            f"the arrivals of `{experiment.name}` never end; add a line such as `length 28 d` or `cases 10000`"
        )
    if experiment.length is not None and experiment.warmup >= experiment.length:
        length, warmup = map(format_duration, (experiment.length, experiment.warmup))
        cause = f"a `length` of {length} includes its `warmup` of {warmup}"
        raise Refusal(f"nothing of `{experiment.name}` would be measured: {cause}; make the `length` longer")
    for source in (*scenario.arrivals, *scenario.present) or [None]:
        _require_inputs(experiment, scenario, workflow, source)


def _require_inputs(experiment: Experiment, scenario: Scenario, workflow: Workflow, source: CaseSource | None) -> None:
    given = {argument.name for argument in (*scenario.arguments, *(source.arguments if source else ()))}
    table = experiment.replay if isinstance(source, ArrivalTable) else None
    for wanted in (one.name for one in workflow.inputs if one.value is None and one.name not in given):
        if not (table and all(wanted in row for row in table.inputs)):
            cause = "some rows of the arrivals give none" if table else "it has no default"
            fix = f"give it in a scenario, as in `scenario {experiment.name} for {workflow.name}({wanted} = …) {{ … }}`"
            raise Refusal(f"each case needs the input `{wanted}`, and {cause}; {fix}")
