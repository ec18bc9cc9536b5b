"""What is told of a run and of its tasks. Moments are seconds since 1970."""

from dataclasses import asdict, dataclass, field

from wfexec.kernel.messages import A_PERSON, ANOTHER_PLAN, Fault
from wfexec.monitoring.plans import Composed
from wfsl.problems import listing
from wfsl.values import Values, show


@dataclass(frozen=True, slots=True)
class Repair:
    """How a result came about that did not come from a first attempt with the inputs as given."""

    task: str  # with the index of each `for each` copy
    faults: tuple[str, ...]  # none if it only started with what an earlier cure had set
    altered: dict[str, Values]  # `from` and `to`, by input
    source: str | None  # the alternative that gave the result, "a person" or "another plan"

    @property
    def story(self) -> str:
        changes = [
            f"{name} = {show(way['to'], 60)} in place of {show(way['from'], 60)}" for name, way in self.altered.items()
        ]
        altered = f"altered inputs, {'; '.join(changes)}" if changes else ""
        source = self.source if self.source in (None, A_PERSON, ANOTHER_PLAN) else f"the alternative `{self.source}`"
        origin = source or altered
        cause = f"after {', '.join(dict.fromkeys(self.faults))}" if self.faults else "as an earlier cure taught"
        return f"{f'its result came from {origin}' if origin else 'it succeeded with its inputs as given'} ({cause})"


@dataclass(frozen=True, slots=True)
class Repeat:
    """Work that was done again."""

    task: str
    reason: str
    times: int = 1


@dataclass(frozen=True, slots=True)
class Reuse:
    taken: dict[str, int]  # how many results of each task were taken over
    again: list[Repeat]


@dataclass(frozen=True, slots=True)
class Status:
    run: str
    state: str  # running, waiting, interrupted, done, failed or cancelled
    outputs: Values
    fault: Fault | None
    tasks: dict[str, dict[str, int]]  # activations by path and final state
    warnings: list[str]
    seed: int
    repairs: list[Repair]
    due: float | None  # when a waiting run next has something to do by itself
    repeated: list[Repeat]  # the attempts that were lost with an engine
    reuse: Reuse | None
    stand_ins: list[str] = field(default_factory=list)  # the paths of the tasks whose work and results are not real
    speed: float = 1.0
    costs: dict[str, float] = field(default_factory=dict)  # by site, once it has ended or paused
    plans: list[Composed] = field(default_factory=list)

    @property
    def pretence(self) -> str:
        return pretence(self.stand_ins, self.speed)

    def to_json(self) -> Values:
        fault = self.fault.to_json() if self.fault else None
        head: Values = {
            "run": self.run,
            "state": self.state,
            "outputs": self.outputs,
            "fault": fault,
            "tasks": self.tasks,
        }
        repairs = [asdict(repair) for repair in self.repairs]
        head |= {"repeated": list(map(asdict, self.repeated)), "reuse": self.reuse and asdict(self.reuse)}
        return head | {
            "stand_ins": self.stand_ins,
            "speed": self.speed,
            "warnings": self.warnings,
            "seed": self.seed,
            "repairs": repairs,
            "due": self.due,
            "costs": self.costs,
            "plans": [one.to_json() for one in self.plans],
        }


def pretence(stand_ins: list[str], speed: float) -> str:
    """What of a run is not real, to go with its results. Empty if all is."""
    parts = [f"stand-ins take the place of {listing(stand_ins, most=4)}"] if stand_ins else []
    parts += [f"the workflow's times pass {speed:g} times as fast"] * (speed != 1)
    return f"not a real run: {', and '.join(parts)}" if parts else ""


@dataclass(frozen=True, slots=True)
class Attempt:
    key: int
    site: str
    folder: str  # it exists only if the attempt has printed something or made a file


@dataclass(slots=True)
class Stop:
    """A step or a validator on a slip."""

    text: str
    reached: float | None = None
    note: str = ""


@dataclass(slots=True)
class Slip:
    """A fault, and the remedy that was taken for it, if any."""

    fault: Fault
    began: float
    passed_over: list[tuple[str, str]] = field(default_factory=list)  # remedies, each with the reason
    remedy: str | None = None
    place: str = ""
    use: int = 0
    budget: int = 0
    stops: list[Stop] = field(default_factory=list)
    outcome: str | None = None  # cured; failed, with a new fault; or abandoned, for the `reason`
    reason: str = ""
    ended: float | None = None


@dataclass(slots=True)
class Activation:
    path: str  # with the index of each `for each` copy
    state: str
    phase: str
    inputs: Values
    enabled: float
    started: float | None = None
    ended: float | None = None
    outputs: Values = field(default_factory=dict)
    fault: Fault | None = None
    attempts: list[Attempt] = field(default_factory=list)
    history: list[tuple[float, str, str]] = field(default_factory=list)  # each change: moment, name, phase
    slips: list[Slip] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class TaskStatus:
    task: str
    state: str | None  # None until it is first enabled
    waits_for: list[str]
    activations: list[Activation]

    def to_json(self) -> Values:
        return asdict(self)
