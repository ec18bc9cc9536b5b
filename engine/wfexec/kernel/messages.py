"""What the kernel is told (inputs), what it reports (events), and what it asks for (effects)."""

from dataclasses import asdict, dataclass, field

from wfsl.model.types import Type
from wfsl.values import Values


@dataclass(frozen=True, slots=True)
class Fault:
    kind: str
    message: str
    task: str | None = None  # the path of the task where it began
    exit_code: int | None = None
    stderr: str = ""  # the last lines of its standard error
    attempt: int = 1
    site: str | None = None
    log: str | None = None  # the file that holds all that it printed

    def to_json(self) -> Values:
        return asdict(self)


class Faulty(Exception):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


# ---- Inputs


@dataclass(slots=True)
class Begin:
    """Starts a case: a top-level instance. Cases are numbered from 0."""

    workflow: str
    inputs: Values


@dataclass(slots=True)
class Started:
    """An attempt that has a timeout has really begun."""

    key: int


@dataclass(slots=True)
class Finished:
    key: int
    outputs: Values


@dataclass(slots=True)
class Faulted:
    key: int
    fault: Fault


@dataclass(slots=True)
class Signalled:
    name: str
    fields: Values
    case: int = 0


@dataclass(slots=True)
class Cancel:
    case: int = 0


@dataclass(slots=True)
class Tick:
    """Time has passed, or the kernel has work left over from its last step."""


Input = Begin | Started | Finished | Faulted | Signalled | Cancel | Tick


# ---- Effects


@dataclass(slots=True)
class Launch:
    """Start an attempt, and answer with one `Finished` or `Faulted`."""

    key: int
    task: str
    site: str | None
    kind: str  # python, shell or command
    text: str  # the function or the script
    arguments: list[str]  # of a command
    here: str
    folder: str
    inputs: Values
    outputs: dict[str, Type]
    paths: dict[str, str] = field(default_factory=dict)  # where it may make each `file` or `folder` output
    env: dict[str, list[str]] = field(default_factory=dict)  # text and the names of secrets, in turn
    is_partial: bool = False  # other states' operations may give some outputs, and this one may add `next`
    is_timed: bool = False


@dataclass(slots=True)
class Halt:
    """Stop an attempt. Its answer is still due, once nothing of it is left."""

    key: int


Effect = Launch | Halt


# ---- Events

EVENT_KINDS = ("state", "whole", "attempt", "gate", "rule", "delay", "signal", "warning", "pause", "end", "input")


@dataclass(slots=True)
class Event:
    """One line of a run's history. The kinds and their `data` are listed in docs/journal.md."""

    time: float
    kind: str
    task: str | None = None
    state: str | None = None
    phase: str | None = None
    activation: int | None = None
    data: Values = field(default_factory=dict)
    seq: int = 0  # given by the journal

    def to_json(self) -> Values:
        head = {"seq": self.seq, "time": self.time, "kind": self.kind, "task": self.task, "state": self.state}
        return head | {"phase": self.phase, "activation": self.activation, "data": self.data}


class Phase:
    """What a state means, whatever its structure calls it."""

    QUEUED = "queued"
    EXECUTING = "executing"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    FINAL = (SUCCEEDED, FAILED, CANCELLED)
