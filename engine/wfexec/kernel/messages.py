"""What the kernel is told (inputs), what it reports (events), and what it asks for (effects)."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wfsl.model.faults import level_of
from wfsl.types import Type
from wfsl.values import Values

if TYPE_CHECKING:  # every worker loads this module, and none plans
    from wfsl.composing.recipes import Goal, Situation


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
    status: int | str | None = None  # an HTTP reply's, or a database's SQLSTATE
    retry_after: float | None = None  # seconds for which the service asks to be left alone
    injected: bool = False

    @property
    def level(self) -> str:
        return level_of(self.kind)

    def of_task(self, path: str | None, attempt: int | None = None) -> "Fault":
        """It is spelled out, since `replace` would be a fifth of the work of a simulated repair."""
        head = self.kind, self.message, path, self.exit_code, self.stderr, attempt or self.attempt
        return Fault(*head, self.site, self.log, self.status, self.retry_after, self.injected)

    def to_json(self) -> Values:
        return {
            "kind": self.kind,
            "message": self.message,
            "task": self.task,
            "exit_code": self.exit_code,
            "stderr": self.stderr,
            "attempt": self.attempt,
            "site": self.site,
            "log": self.log,
            "status": self.status,
            "retry_after": self.retry_after,
            "injected": self.injected,
            "level": self.level,
        }

    @classmethod
    def from_json(cls, fields: Values) -> "Fault":
        return cls(**{name: value for name, value in fields.items() if name != "level"})


class FaultError(Exception):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


# ---- Inputs


@dataclass(slots=True)
class Begin:
    """Starts a case: a top-level instance. Cases are numbered from 0."""

    workflow: str
    inputs: Values
    edition: int = 0  # of the rules that hold from here on, if it is later than the kernel's; see editions.py


@dataclass(slots=True)
class Started:
    """An attempt that has a timeout or a memory limit has really begun."""

    key: int


@dataclass(slots=True)
class Reached:
    """A running attempt asks to enter a state, or has `emitted` a value. It waits for a `Proceed`."""

    key: int
    state: str
    outputs: Values
    digest: int = 0  # of all that a generator has emitted
    made: dict[str, str] = field(default_factory=dict)  # as in `Footprint`
    details: Values = field(default_factory=dict)


IN_WORKER = "in its worker"  # a pledge that lasts only as long as the process that made it


@dataclass(slots=True, kw_only=True)
class Footprint:
    """What an attempt has used and changed. It is for reuse and for resuming, and means nothing to the kernel."""

    stamps: dict[str, str] = field(default_factory=dict)  # the digest of each file that it used, before it did
    made: dict[str, str] = field(default_factory=dict)  # the digest of each file that it wrote, at its end
    given: list[str] = field(default_factory=list)  # the files that it was given, if they go by name and content
    variables: dict[str, str] = field(default_factory=dict)  # the digest of each that it read of its environment
    code: str = ""  # the digest of its Python code
    doubt: str = ""  # why it may not come out the same, even if all this is unchanged
    # The runtime moves these two into a `files` event.
    changed: list[str] = field(default_factory=list)  # the files that it may have changed
    details: Values = field(default_factory=dict)  # the parts of its `code`, and each file of its `outputs`


@dataclass(slots=True)
class Change:
    """What an attempt has changed other than files. Like a `Footprint`, it means nothing to the kernel."""

    subject: str  # in words, such as "a database"
    request: str  # the digest of what was asked
    created: list[str] = field(default_factory=list)  # this and the next six name tables
    filled: list[str] = field(default_factory=list)  # by inserts or updates
    emptied: list[str] = field(default_factory=list)  # of some rows, or of all
    cleared: list[str] = field(default_factory=list)  # of all rows
    purged: list[str] = field(default_factory=list)  # only of the rows below a limit
    triggered: list[str] = field(default_factory=list)  # changed in turn by triggers
    works_on: list[str] = field(default_factory=list)  # their rows decide what it does, and its inputs do not pick them
    overwrites: str = ""  # the digest of what it sets, if it does more than add
    is_repeatable: bool = False  # making it twice is as good as once
    is_derived: bool = False  # it is repeatable, and only follows from other rows
    new_databases: list[str] = field(default_factory=list)  # the files that it found missing
    databases: list[str] = field(default_factory=list)  # the files or addresses that it has changed, if all are known
    source_digests: dict[str, str] = field(default_factory=dict)  # of the other tables that its outputs may rest on

    @property
    def is_of_a_database(self) -> bool:
        return "database" in self.subject

    @property
    def tables(self) -> set[str]:
        """All those whose rows it may have changed."""
        return {*self.filled, *self.emptied, *self.triggered}

    def may_share_a_database(self, other: "Change") -> bool:
        """Tables of one name are different tables if they lie in different databases."""
        return not (self.databases and other.databases and set(self.databases).isdisjoint(other.databases))


@dataclass(slots=True)
class Finished(Footprint):
    key: int
    outputs: Values
    pledge: str | None = None  # something awaits a commit or an abort: `IN_WORKER`, or a database's name for it
    is_stream: bool = False  # a generator is exhausted, so it owes no more outputs
    warnings: list[str] = field(default_factory=list)
    change: Change | None = None
    origin: str = ""  # the run that really made it, if it is reused
    checkpoint: str | None = None  # its object's state, which goes to the store and never to the kernel
    is_reused: bool = False  # from an earlier run, so it has cost nothing


@dataclass(slots=True)
class Faulted(Footprint):
    """It also tells that a finished attempt's `IN_WORKER` pledge is lost."""

    key: int
    fault: Fault
    pledge: str | None = None  # something may have been prepared
    is_stranded: bool = False  # its site has lost the machine that it ran on


@dataclass(slots=True)
class Health:
    """A site counts as up until it says otherwise."""

    site: str
    is_up: bool
    reason: str = ""


@dataclass(slots=True)
class MetricRead:
    key: int
    value: int | None


MAIN = ""  # as a branch: the plan for when nothing feared has happened


@dataclass(slots=True)
class PlanFound:
    """By branch, each plan as JSON, or else why there is none."""

    key: int
    plans: dict[str, Values] = field(default_factory=dict)
    lacks: dict[str, str] = field(default_factory=dict)
    down: dict[str, str] = field(default_factory=dict)  # the sites that were found so, with the reason


@dataclass(slots=True)
class Signalled:
    name: str
    fields: Values
    case: int = 0
    at: float | None = None  # when it was given, which may be long before an engine takes it up


A_PERSON, ANOTHER_PLAN = "a person", "another plan"  # as the source of a result


@dataclass(slots=True)
class Answered:
    question: int
    action: str  # supply, retry or fail
    values: Values
    by: str = ""
    at: float | None = None
    origin: str = ""  # the run in which it was really given, if it is reused


@dataclass(slots=True)
class UpdatePolicy:
    """From now on, this separate policy holds. Its texts have been checked."""

    path: str
    sources: dict[str, str]


@dataclass(slots=True)
class Inject:
    """Each activation of the task faults in place of its next attempts, or of a share of all."""

    task: str
    kind: str
    times: int = 1
    share: float = 0.0
    detail: str = ""


STAND_IN = "stand-in"  # as the site of a fault that a stand-in means to have


@dataclass(slots=True)
class StandIn:
    """Stand-ins replace these tasks and all inside them, and the workflow's own times pass so much faster."""

    tasks: list[str]  # names, paths, or `all`
    paths: list[str] = field(default_factory=list)  # of every task that this comes to, for reports
    speed: float = 1.0
    samples: Values = field(default_factory=dict)  # the columns that they draw from
    has_loads: bool = False  # `burns` and `holds` are real


@dataclass(slots=True)
class Lost:
    """An attempt of an earlier engine will never report."""

    key: int
    is_unstarted: bool = False  # it is known never to have begun


@dataclass(slots=True)
class Resumed:
    """A new engine has taken over. Until its first `Tick`, it passes on what has happened meanwhile."""

    retries: bool = False  # a case that has failed is to be taken up again
    edition: int = 0  # as in `Begin`


@dataclass(slots=True)
class Cancel:
    case: int = 0


@dataclass(slots=True)
class Tick:
    """Time has passed, or the kernel has work left over from its last step."""


Input = (
    (Started | Reached | Finished | Faulted | MetricRead | PlanFound | Lost | Health)  # from the sites
    | (Signalled | Answered | UpdatePolicy | Inject | StandIn | Cancel)  # from outside
    | (Begin | Resumed | Tick)
)


# ---- Effects


Veiled = list[str]  # text and the names of secrets, in turn


@dataclass(slots=True)
class Launch:
    """Start an attempt, and answer with one `Finished` or `Faulted`."""

    key: int
    task: str
    site: str
    kind: str  # python, shell, command, sql or http
    text: str  # the function, the script, the statements or the method
    here: str
    folder: str
    inputs: Values
    outputs: dict[str, Type]
    arguments: list[str] = field(default_factory=list)  # of a command; or a URL, veiled
    paths: dict[str, str] = field(default_factory=dict)  # where it may make each `file` or `folder` output
    env: dict[str, Veiled] = field(default_factory=dict)
    headers: dict[str, Veiled] = field(default_factory=dict)
    secrets: list[str] = field(default_factory=list)  # all that the program names
    earlier_outputs: Values = field(default_factory=dict)  # which a statement may bind
    is_partial: bool = False  # other states' operations may give some outputs, and this one may add `next`
    timeout: float | None = None  # the kernel keeps it, from the `Started` on
    is_stand_in: bool = False
    memory: float = 0
    cores: int = 0
    retries: int = 0  # the attempts before this one
    carry: list[str] = field(default_factory=list)
    earlier_folders: list[str] = field(default_factory=list)  # latest first
    identity: str = ""  # of the request, whichever attempt makes it
    has_states: bool = False  # more than `simple` has, so it may report them
    prepares: bool = False
    file_inputs: list[str] = field(default_factory=list)
    untyped_inputs: list[str] = field(default_factory=list)  # which may hold paths too
    real_inputs: list[str] = field(default_factory=list)  # which a database must not take for integers
    made_earlier: dict[str, list[str]] = field(default_factory=dict)  # by path, a digest and a task; from the runtime
    emitted: int = 0  # by earlier attempts, so that a generator skips as many
    digest: int = 0
    is_remote: bool = False  # set by a site that carries it elsewhere, and itself sees that it starts only once
    # Of a stateful task:
    actor: int = 0
    calls: int = 0  # that its object must have served already
    saves: bool = False
    history: str = ""  # a file from which to rebuild the object, added by the runtime if it is needed
    # To settle a pledge instead:
    settles: int = 0  # the key of the attempt that made it
    pledge: str = ""
    commits: bool = False
    insists: bool = False  # a commit that fails will be tried again

    @property
    def is_timed(self) -> bool:
        return self.timeout is not None

    @property
    def presumed_pledge(self) -> str | None:
        """For when it is lost: a statement may have been prepared a moment before."""
        return "" if self.prepares and self.kind == "sql" else None


@dataclass(slots=True)
class Proceed:
    """Answers a `Reached`."""

    key: int


@dataclass(slots=True)
class ReadMetric:
    """Ask the machine, and answer with a `MetricRead`."""

    key: int
    gauge: str
    path: str


@dataclass(slots=True)
class FindPlan:
    """Plan each branch, and answer with a `PlanFound`. The clock may cut a search short, so it is journalled."""

    key: int
    goal: "Goal"
    situations: dict[str, "Situation"]  # by branch


@dataclass(slots=True)
class StopAttempt:
    """Stop an attempt. Its answer is still due, once nothing of it is left."""

    key: int


@dataclass(slots=True)
class StoreCall:
    """Store a call of a stateful task's object, in the same commit as the events."""

    key: int
    actor: int
    number: int
    inputs: Values
    outputs: Values


@dataclass(slots=True)
class ReleaseActor:
    """This object will not be called again."""

    actor: int


Effect = Launch | Proceed | ReadMetric | FindPlan | StopAttempt | StoreCall | ReleaseActor


# ---- Events

REPAIR_EVENTS = ("fault", "remedy", "step", "outcome")
FREQUENT_EVENTS = ("state", "whole", "emit", "attempt", "stand-in", "settle", "gate", "rule", "delay", "input")
EVENT_KINDS = (
    *FREQUENT_EVENTS,
    *REPAIR_EVENTS,
    *("signal", "question", "answer", "monitor", "policy", "reuse", "lost", "adopt", "again", "site", "plan", "switch"),
    *("files", "kept", "warning", "begin", "pause", "resume", "end"),
)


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
    """What a state means, whatever its structure calls it. A repair or a question leaves the state as it is."""

    QUEUED = "queued"
    EXECUTING = "executing"
    REPAIRING = "repairing"
    ASKING = "asking"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    FINAL = (SUCCEEDED, FAILED, CANCELLED)
