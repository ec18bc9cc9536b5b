"""Defines the results of a simulation. Times are in seconds, and only `cases` includes the warm-up."""

from dataclasses import asdict, dataclass, field

from wfexec.simulation.figures import Difference, Figure
from wfsl.model.program import Program
from wfsl.values import Values

UNSERVED = "cases.unserved"  # the key of a figure, which no measure can have

_COMPARISONS = {"<=": "at most", "<": "under", ">=": "at least", ">": "over"}


class _FieldsAsJson:
    """A result whose JSON form has each of its fields under its own name."""

    __slots__: tuple[str, ...] = ()

    def to_json(self) -> Values:
        return {name: _as_json(getattr(self, name)) for name in self.__slots__}


@dataclass(frozen=True, slots=True)
class CaseCounts:
    """The numbers of cases, summed over the replications. Arrived = finished + failed + inside."""

    arrived: int
    finished: int
    failed: int
    inside: int
    measured: int  # those that came after the warm-up and finished, if need be after the end
    measured_failed: int = 0  # those that came after the warm-up and failed, if need be after the end
    unfinished: int = 0  # those that came after the warm-up and could not be followed to their end


@dataclass(frozen=True, slots=True)
class DistributionSummary:
    """The mean and the percentiles of a quantity of which each case or activation has its own value."""

    count: int
    mean: Figure
    p50: Figure
    p90: Figure
    p95: Figure

    def to_json(self) -> Values:
        percentiles = {"p50": self.p50, "p90": self.p90, "p95": self.p95}
        values: Values = {name: figure.mean for name, figure in percentiles.items()}
        values |= {f"{name}_ci95": figure.to_json()["ci95"] for name, figure in percentiles.items()}
        return self.mean.to_json() | values | {"count": self.count}


@dataclass(frozen=True, slots=True)
class TaskResult(_FieldsAsJson):
    """The figures of the task at one path."""

    count: int  # the activations that ended, in any state; each `for each` copy is one
    failed: int
    abandoned: int  # the times that one ran out of patience
    late: int  # those that succeeded after their deadline
    wait: DistributionSummary  # of those that started, from being enabled
    duration: Figure  # from start to end, repairs included
    queue: Figure  # how many wait, over time
    longest_queue: int
    share_of_waiting: float  # of all the time that tasks spent waiting
    turned_away: int = 0  # the times that one found the queue full
    interrupted: int = 0  # the times that its work was pre-empted, handed over or paused by a breakdown


@dataclass(frozen=True, slots=True)
class Occupancy(_FieldsAsJson):
    """How many units of a resource are in use, over the measured time."""

    shares: list[float]  # of the time with 0, 1, 2… units in use
    p50: int  # no more than this many are in use for half of the time
    p90: int
    p95: int
    p99: int


@dataclass(frozen=True, slots=True)
class ResourceResult(_FieldsAsJson):
    """The figures of one resource."""

    utilisation: Figure  # time in use, as a share of time on duty and overtime
    on_duty: Figure  # how many, over time
    overtime: Figure  # in one replication
    queue: Figure  # of the tasks that ask for it
    longest_queue: int
    cost: Figure  # of one replication
    utilisation_by_hour: list[float | None]  # 168, from Monday 00:00; None where nobody was on duty
    queue_by_hour: list[float | None]
    label: str = ""  # as the file gives it, or else the name
    occupancy: Occupancy | None = None  # None if no time was measured
    blocked: Figure | None = None  # the share of time on duty that cases held it after their work; None if none did
    down: Figure | None = None  # the share of time on duty that it was broken down; None if it never was


@dataclass(frozen=True, slots=True)
class MeasureResult:
    """The figures of one of the scenario's own measures."""

    label: str
    # Its `count` is how many cases the measure covers. Of a condition, only that and the mean have a meaning: the mean
    # is the share of those cases for which it holds.
    overall: DistributionSummary
    left_out: int  # the cases for which it had no value
    split: str | None  # the expression after `by`
    groups: dict[str, DistributionSummary]
    definition: str = ""  # its expression and its `if`, without spaces; only measures that are alike have a difference

    def to_json(self) -> Values:
        head = {"label": self.label, "unit": self.overall.mean.unit, "left_out": self.left_out, "split": self.split}
        return self.overall.to_json() | head | {"by": {name: one.to_json() for name, one in self.groups.items()}}


@dataclass(frozen=True, slots=True)
class Bottleneck(_FieldsAsJson):
    """The resource of which one more helps most."""

    resource: str
    task: str  # where it is waited for most
    share_of_waiting: float  # of all waiting, at the tasks that ask for it
    # What one more does to the mean cycle time, so a help is negative. It is None if nothing had to be tried, because
    # only this resource is waited for.
    gain: Difference | None = None
    gains: dict[str, Difference] = field(default_factory=dict)  # the same for each that was tried, the best first
    unserved: Difference | None = None  # what it does to the share that give up or are turned away, if anything
    conclusion: str = ""  # a sentence
    unserved_changes: dict[str, Difference] = field(default_factory=dict)  # as `unserved`, for each that was tried
    rivals: list[str] = field(default_factory=list)  # the other resources that are not clearly of less help
    remark: str = ""  # the end of the conclusion, if most waiting needs several more units at once


@dataclass(frozen=True, slots=True)
class Settling(_FieldsAsJson):
    """Whether a scenario's figures are those of its long run."""

    # `settled`; `terminating` if it has an end of its own and needs no steady state; `unsettled` if the run is too
    # short to reach one, to cover its timetable or to have its share of breakdowns; or `overloaded` if work keeps
    # piling up.
    state: str = "settled"
    explanation: str = ""  # for the last two; it is also the first of the warnings


@dataclass(frozen=True, slots=True)
class Precision(_FieldsAsJson):
    """What came of `replications until`. Both shares are the half-width of an interval divided by its mean."""

    wanted: float
    reached: float | None  # by the least precise figure
    figure: str  # the key of that figure, such as `cycle_time.p90`
    is_reached: bool  # False if the limit on replications came first


@dataclass(frozen=True, slots=True)
class SensitivityFactor(_FieldsAsJson):
    """What happens when one assumption is lowered, and when it is raised. It is one bar of a tornado chart."""

    kind: str  # `time`, `share`, `param`, `demand` or `resource`
    name: str  # of the task, branch, param or resource
    label: str  # such as `Time of Examine`
    lowered_by: str  # such as `-10%` or `-1`
    raised_by: str
    lowered: dict[str, Difference]  # from the scenario, by the keys of `Sensitivity.figures`; empty if it cannot be
    raised: dict[str, Difference]
    overloading: str = ""  # the change under which the system cannot keep up, and which therefore has no figures


@dataclass(frozen=True, slots=True)
class Sensitivity(_FieldsAsJson):
    """How much each assumption of a scenario matters."""

    figures: dict[str, str]  # the label of each figure by its key: `cycle_time`, `cases.unserved`, targets and measures
    base: dict[str, Figure]  # those figures with nothing changed
    factors: list[SensitivityFactor]  # the one with the largest effect on the first two comes first
    replications: int  # of each change
    conclusion: str  # a sentence


@dataclass(frozen=True, slots=True)
class TargetResult:
    """A target of a scenario, with its figure and whether that meets it."""

    text: str  # such as `cycle_time.p90 <= 4 h`
    figure: Figure
    verdict: str  # `met` or `missed` if the whole interval says so, and otherwise `unclear`
    reason: str = ""  # why it is `unclear`, if more replications would not help, such as `the system has not settled`

    def to_json(self) -> Values:
        return {"target": self.text, **self.figure.to_json(), "verdict": self.verdict, "reason": self.reason}


@dataclass(frozen=True, slots=True)
class SweepTrial(_FieldsAsJson):
    """The outcome of one combination of values in a sweep."""

    label: str  # such as `3 doctor, 2 extra room, exam_time = 12 min, demand 110%`
    capacities: dict[str, int]
    cost: Figure
    cycle_time: Figure
    targets: list[TargetResult]
    verdict: str  # of all its targets together: `met`, `unclear`, `missed`, or `unstable` if it does not settle
    values: dict[str, float] = field(default_factory=dict)  # all that is swept, by name; durations are in seconds
    # The same targets on fresh seeds, for a trial that was about to win. If those miss, so does the `verdict`.
    confirmation: list[TargetResult] | None = None
    settling: str = ""  # the state of its `Settling`, which tells why it is `unstable`


@dataclass(frozen=True, slots=True)
class SweepResult(_FieldsAsJson):
    """All the trials of a sweep, and the cheapest that meets the targets."""

    trials: list[SweepTrial]
    # Of those that clearly meet every target, also on fresh seeds. With no costs it is the one with the fewest units.
    # It is None if a param or the demand is swept and no cost tells the values apart.
    cheapest: SweepTrial | None
    conclusion: str  # one or more sentences
    combinations: int = 0  # how many the grid has; a search tries fewer
    is_search: bool = False


@dataclass(frozen=True, slots=True)
class TimeSeries:
    """The cases inside and the queue lengths over time, warm-up included, averaged by period and over replications."""

    period: float
    inside: list[float]  # cases
    queues: dict[str, list[float]]  # by task, for those at which anything waited


@dataclass(frozen=True, slots=True)
class Histogram:
    edges: list[float]
    counts: list[int]  # the last also counts all beyond its edge


@dataclass(frozen=True, slots=True)
class ScenarioResult(_FieldsAsJson):
    """All the figures and warnings of one scenario."""

    name: str
    label: str
    workflow: str
    assumptions: list[str]  # as lines of the language, with those inherited through `like`
    replications: int
    length: float  # of a replication, on average
    warmup: float
    first_weekday: int  # at time 0; Monday is 0
    cases: CaseCounts
    faults: dict[str, int]  # the failed cases, by kind
    finished: Figure  # the share of the ended cases that did not fail
    population: Figure  # how many cases are inside, over time
    cycle_time: DistributionSummary
    wait: DistributionSummary  # the sum of a case's waits
    cost: Figure | None  # of one replication; None if nothing has a price
    cost_per_case: Figure | None
    tasks: dict[str, TaskResult]  # by path, in the order of the file
    resources: dict[str, ResourceResult]
    managers: dict[str, Figure]  # their utilisation, by site or as `central`
    measures: dict[str, MeasureResult]
    bottleneck: Bottleneck | None
    is_stable: bool  # its `settling` is `settled` or `terminating`
    targets: list[TargetResult]
    sweep: SweepResult | None
    course: TimeSeries
    cycle_times: Histogram
    warnings: list[str]
    seed: int = 0
    settling: Settling = Settling()
    is_warmup_automatic: bool = False  # `warmup auto` chose the `warmup`
    precision: Precision | None = None  # with `replications until`
    sensitivity: Sensitivity | None = None  # if it was asked for
    waiting_off_duty: float = 0.0  # the share of all waiting that is for a resource of which nobody is on duty
    # The share of the ended cases that gave up, were turned away or were sent home, and were not served elsewhere.
    unserved: Figure | None = None
    served: Figure | None = None  # as `finished`, but without those that a rule led to an end unserved
    # Whether the cost is that of a given number of cases, however long they take, as for a batch or a price per use.
    is_cost_of_fixed_work: bool = False
    is_warmup_costed: bool = False  # A stored baseline may have left a fixed warm-up out of its costs.


@dataclass(frozen=True, slots=True)
class Caution:
    """A warning, with all the scenarios that it applies to."""

    text: str
    scenarios: list[str]


@dataclass(frozen=True, slots=True)
class ComparisonRow:
    """One figure, side by side for every scenario that has it."""

    key: str  # such as `cycle_time.p90`
    section: str  # Cases, Measures, Resources or Tasks
    label: str
    figures: dict[str, Figure]
    differences: dict[str, Difference]  # from the first scenario


@dataclass(frozen=True, slots=True)
class SimulationResults:
    """The results of some scenarios, and their comparison with the first."""

    seed: int
    scenarios: dict[str, ScenarioResult]
    rows: list[ComparisonRow]
    program: Program = field(repr=False, compare=False)  # as it was simulated
    # By scenario, for results that were put together from several texts.
    other_programs: dict[str, Program] = field(default_factory=dict, repr=False, compare=False)

    def program_of(self, scenario: str) -> Program:
        """Returns the program from which one scenario's result was made."""
        return self.other_programs.get(scenario, self.program)

    @property
    def headlines(self) -> list[ComparisonRow]:
        """The most important rows: the cycle time, the unserved, the scenarios' own measures and the cost."""
        measures = (name for result in self.scenarios.values() for name in result.measures)
        keys = ["cycle_time", UNSERVED, *measures, "cost"]
        rows = {row.key: row for row in self.rows}
        return [rows[key] for key in dict.fromkeys(keys) if key in rows]

    @property
    def cautions(self) -> list[Caution]:
        """The warnings of all scenarios. One that several share is given once."""
        texts = dict.fromkeys(text for result in self.scenarios.values() for text in result.warnings)
        return [Caution(text, [name for name, one in self.scenarios.items() if text in one.warnings]) for text in texts]

    def in_words(self, target: TargetResult) -> str:
        key, comparison, bound = target.text.split(" ", 2)
        label = next((row.label for row in self.rows if row.key == key.removesuffix(".mean")), key)
        if key == "finished" and any(one.served not in (None, one.finished) for one in self.scenarios.values()):
            label = "Served and finished"
        return f"{label}: {_COMPARISONS[comparison]} {bound}"

    def to_json(self) -> Values:
        base, *others = self.scenarios
        differences = {
            name: {row.key: row.differences[name].to_json() for row in self.rows if name in row.differences}
            for name in others
        }
        return {
            "seed": self.seed,
            "scenarios": {name: scenario.to_json() for name, scenario in self.scenarios.items()},
            "comparisons": {name: {"against": base, "differences": found} for name, found in differences.items()},
        }


def _as_json(value: object) -> object:
    if hasattr(value, "to_json"):
        return value.to_json()
    if isinstance(value, CaseCounts | TimeSeries | Histogram):
        return asdict(value)
    if isinstance(value, dict):
        return {name: _as_json(item) for name, item in value.items()}
    return [_as_json(item) for item in value] if isinstance(value, list) else value
