"""The values that describe a run and its tasks to callers. All times are seconds since 1970."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Self

from wfexec.history.pauses import Pause
from wfexec.history.plans import Composed
from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import A_PERSON, ANOTHER_PLAN, Event
from wfexec.task_paths import covers
from wfsl.model.paths import without_indices
from wfsl.problems import listing
from wfsl.values import Values, show


@dataclass(frozen=True, slots=True)
class Repair:
    """Describes a result that did not come from a first attempt with the inputs as given."""

    task: str  # with the index of each `for each` copy
    faults: tuple[str, ...]  # empty if it only started with inputs remembered from an earlier repair
    altered: dict[str, Values]  # `from` and `to`, by input
    source: str | None  # the alternative that gave the result, "a person" or "another plan"

    @property
    def story(self) -> str:
        changes = [
            f"{name} = {show(change['to'], 60)} in place of {show(change['from'], 60)}"
            for name, change in self.altered.items()
        ]
        altered = f"altered inputs, {'; '.join(changes)}" if changes else ""
        source = self.source if self.source in (None, A_PERSON, ANOTHER_PLAN) else f"the alternative `{self.source}`"
        origin = source or altered
        cause = f"after {', '.join(dict.fromkeys(self.faults))}" if self.faults else "remembered from an earlier repair"
        outcome = f"its result came from {origin}" if origin else "it succeeded with its inputs as given"
        return f"{outcome} ({cause})"


@dataclass(frozen=True, slots=True)
class Repeat:
    """Counts the times that a task's work was done again for one reason."""

    task: str
    reason: str
    times: int = 1
    copies: tuple[str, ...] = field(default=(), compare=False)  # their titles, if it is inside a `for each`

    def to_json(self) -> Values:
        return {"task": self.task, "reason": self.reason, "times": self.times}


@dataclass(frozen=True, slots=True)
class Reuse:
    """Lists the results that a run reused, and the tasks that it had to run again."""

    taken: dict[str, int]  # how many results of each task were reused
    again: list[Repeat]

    @classmethod
    def of(cls, notes: Iterable[Event]) -> Self:
        """Sums up the `reuse` events of a run."""
        titles: dict[tuple[str, str | None], list[str]] = {}
        for note in (note for note in notes if "setback" not in note.data):
            title = note.data.get("title") or note.data["path"]
            titles.setdefault((note.task or "", note.data.get("why")), []).append(title)
        taken = {task: len(found) for (task, why), found in titles.items() if why is None}
        again = [
            Repeat(task, why, len(found), tuple(title for title in found if title != task))
            for (task, why), found in titles.items()
            if why
        ]
        return cls(taken, again)

    def to_json(self) -> Values:
        return {"taken": self.taken, "again": [repeat.to_json() for repeat in self.again]}


def warnings_of_idle_forcing(forced: Iterable[str], notes: Iterable[Event]) -> list[str]:
    """Returns a warning for each forced copy that none of a run's `reuse` events is about."""
    idle = [path for path in forced if path != without_indices(path)]
    for note in notes if idle else ():
        idle = [path for path in idle if not covers(path, note.data["path"], note.data.get("title", ""))]
    return [f"nothing is forced by `{path}`, since the run does not come to a copy of that name" for path in idle]


@dataclass(frozen=True, slots=True)
class Status:
    """A summary of a run at one moment."""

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
    pause: Pause | None = None  # where the debugger has paused it
    failures: dict[str, Fault] = field(default_factory=dict)  # by title, all that failed in a run that kept going
    until: list[str] = field(default_factory=list)  # the tasks after which it has stopped, as it was told to

    @property
    def pretence(self) -> str:
        """Says in what way the run is not real, to be shown with its results. It is empty for a real run."""
        parts = [f"stand-ins take the place of {listing(self.stand_ins, most=4)}"] if self.stand_ins else []
        parts += [f"the workflow's times pass {self.speed:g} times as fast"] if self.speed != 1 else []
        return f"not a real run: {', and '.join(parts)}" if parts else ""

    def to_json(self) -> Values:
        return {
            "run": self.run,
            "state": self.state,
            "outputs": self.outputs,
            "fault": self.fault.to_json() if self.fault else None,
            "tasks": self.tasks,
            "repeated": [repeat.to_json() for repeat in self.repeated],
            "reuse": self.reuse and self.reuse.to_json(),
            "stand_ins": self.stand_ins,
            "speed": self.speed,
            "warnings": self.warnings,
            "seed": self.seed,
            "repairs": list(map(asdict, self.repairs)),
            "due": self.due,
            "costs": self.costs,
            "plans": [composed.to_json() for composed in self.plans],
            "pause": self.pause and self.pause.to_json(),
            "failures": {title: fault.to_json() for title, fault in self.failures.items()},
            "until": self.until,
        }


@dataclass(frozen=True, slots=True)
class Attempt:
    key: int
    site: str
    folder: str  # it exists only if the attempt has printed something or made a file
    seconds: float | None = None  # for how long its operation ran, unless that was under a few milliseconds
    peak_memory: int | None = None  # in bytes


@dataclass(slots=True)
class Stop:
    """One item of a routing slip, which is a step of a remedy or a check."""

    text: str
    reached: float | None = None
    note: str = ""


@dataclass(slots=True)
class Slip:
    """The routing slip of one fault: the remedy that was chosen for it, if any, and how far that got."""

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
    # Each change: its time, the state and the phase.
    history: list[tuple[float, str, str]] = field(default_factory=list)
    slips: list[Slip] = field(default_factory=list)
    title: str = ""  # its path, with the name of each copy's item


@dataclass(frozen=True, slots=True)
class TaskStatus:
    task: str
    state: str | None  # None until it is first enabled
    waits_for: list[str]
    activations: list[Activation]

    def to_json(self) -> Values:
        return asdict(self)
