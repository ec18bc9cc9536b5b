"""What is told of a run and of its tasks. Moments are seconds since 1970."""

from dataclasses import asdict, dataclass, field

from wfexec.kernel.messages import Fault
from wfsl.values import Values


@dataclass(frozen=True, slots=True)
class Status:
    run: str
    state: str  # running, waiting, interrupted, done, failed or cancelled
    outputs: Values
    fault: Fault | None
    tasks: dict[str, dict[str, int]]  # activations by path and final state
    warnings: list[str]
    seed: int

    def to_json(self) -> Values:
        fault = self.fault.to_json() if self.fault else None
        head = {"run": self.run, "state": self.state, "outputs": self.outputs, "fault": fault, "tasks": self.tasks}
        return head | {"stand_ins": [], "warnings": self.warnings, "seed": self.seed}


@dataclass(frozen=True, slots=True)
class Attempt:
    key: int
    site: str
    folder: str  # it exists only if the attempt has printed something or made a file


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
    history: list[tuple[float, str, str]] = field(default_factory=list)  # each state entered: moment, name, phase


@dataclass(frozen=True, slots=True)
class TaskStatus:
    task: str
    state: str | None  # None until it is first enabled
    waits_for: list[str]
    activations: list[Activation]

    def to_json(self) -> Values:
        return asdict(self)
