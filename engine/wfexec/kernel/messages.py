"""Defines the kernel's messages: the inputs that it takes, the effects that it asks for, and the events it reports.

`Launch` and `Fault` have modules of their own, which older Pythons can import too.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfsl.values import Values

if TYPE_CHECKING:  # every worker loads this module, and none of them needs composition
    from wfsl.composition.plans import Goal, Situation


# ---- Inputs


@dataclass(slots=True)
class Begin:
    """Starts a case of a top-level workflow. Cases are numbered from 0."""

    workflow: str
    inputs: Values
    edition: int = 0  # the kernel moves to this edition if it is later than its own; see editions.py


@dataclass(slots=True)
class Started:
    """Reports that an attempt with a timeout or a memory limit has really begun."""

    key: int


@dataclass(slots=True)
class Reached:
    """Reports that a running attempt wants to enter a state, or has emitted a value. It waits for a `Proceed`."""

    key: int
    state: str
    outputs: Values
    digest: int = 0  # of all that a generator has emitted
    made: dict[str, str] = field(default_factory=dict)  # as in `Footprint`
    details: Values = field(default_factory=dict)


IN_WORKER = "in its worker"  # names a pending transaction that lasts only as long as its worker process
BY_OPERATION = "by its operation"  # names one that is aborted by running the launch itself, an `in aborted`


@dataclass(slots=True, kw_only=True)
class Footprint:
    """Records what an attempt has used and changed. It serves reuse and resuming.

    The kernel ignores all of it but `temporary` and the measurements.
    """

    used_digests: dict[str, str] = field(
        default_factory=dict
    )  # the digest of each file that it used, taken before the use
    made: dict[str, str] = field(default_factory=dict)  # the digest of each file that it wrote, taken at its end
    given: list[str] = field(default_factory=list)  # its input files, if they are identified by name and content
    named_inputs: dict[str, str] = field(default_factory=dict)  # those whose paths it has written into its result
    variables: dict[str, str] = field(default_factory=dict)  # the digest of each environment variable that it read
    code: str = ""  # the digest of its Python code
    doubt: str = ""  # why a repeat may give another result, even if all this is unchanged
    software: dict[str, str] = field(default_factory=dict)  # its interpreter, and the versions of Python and packages
    temporary: list[str] = field(default_factory=list)  # the files that it made for its `temporary` outputs
    seconds: float = 0  # for how long its operation ran, or 0 if that was too short to be worth an event
    peak_memory: int = 0  # in bytes, or 0 if it was not measured
    # The runtime moves these two into a `files` event.
    changed: list[str] = field(default_factory=list)  # the files that it may have changed
    details: Values = field(default_factory=dict)  # the parts of its `code`, its `outputs`' files, `tables` it read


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
    reset: list[str] = field(default_factory=list)  # the columns, as `table.column`, that it sets whatever they held
    adjusted: list[str] = field(default_factory=list)  # the columns that it updates from their old values, if no more
    may_overwrite: bool = False  # its SQL is not known, so it may do more than add
    may_reset: bool = False  # it may have emptied tables that it does not name
    is_repeatable: bool = False  # making it twice is as good as once
    is_derived: bool = False  # it only follows from other rows; unless repeatable, it moves them after a reload
    new_databases: list[str] = field(default_factory=list)  # the files that it found missing
    databases: list[str] = field(default_factory=list)  # the files or addresses that it has changed, if all are known
    source_digests: dict[str, str] = field(default_factory=dict)  # of the other tables that its outputs may rest on
    rebuilt_digests: dict[str, str] = field(default_factory=dict)  # of the SQLite tables that it has rebuilt
    last_rows: dict[str, int] = field(default_factory=dict)  # the highest `rowid` of the others that it has filled

    @property
    def is_of_a_database(self) -> bool:
        return "database" in self.subject

    @property
    def tables(self) -> set[str]:
        """All those whose rows it may have changed."""
        return {*self.filled, *self.emptied, *self.triggered}

    @property
    def names_its_tables(self) -> bool:
        """Whether it is known to have changed no table but its `tables`, and in which databases."""
        return bool(self.databases) and "*" not in self.tables and not (self.may_overwrite or self.may_reset)

    def may_share_a_database(self, other: "Change") -> bool:
        """Tables of one name are different tables if they lie in different databases."""
        return not (self.databases and other.databases and set(self.databases).isdisjoint(other.databases))


@dataclass(slots=True)
class Finished(Footprint):
    """Reports that an attempt has given a result."""

    key: int
    outputs: Values
    transaction_name: str | None = (
        None  # the transaction that it left pending: `IN_WORKER`, or a database's name for it
    )
    is_stream: bool = False  # a generator is exhausted, so it owes no more outputs
    warnings: list[str] = field(default_factory=list)
    change: Change | None = None
    origin: str = ""  # the run that really made it, if it is reused
    checkpoint: str | None = None  # its object's state, which goes to the store and never to the kernel
    is_reused: bool = False  # it comes from an earlier run, so it has cost nothing


@dataclass(slots=True)
class Faulted(Footprint):
    """Reports that an attempt has faulted, or that a finished attempt's `IN_WORKER` transaction is lost."""

    key: int
    fault: Fault
    transaction_name: str | None = None  # a transaction that it may have left prepared
    is_stranded: bool = False  # its site has lost the machine that it ran on


@dataclass(slots=True)
class Health:
    """Reports that a site has gone down or come back. A site counts as up until it reports otherwise."""

    site: str
    is_up: bool
    reason: str = ""


@dataclass(slots=True)
class MetricRead:
    """Answers a `ReadMetric`."""

    key: int
    value: int | None


MAIN = ""  # the name of the main plan's branch, which is in force until a fallback branch takes over


@dataclass(slots=True)
class PlanFound:
    """Answers a `FindPlan` with each branch's plan as JSON, or with the reason why it has none."""

    key: int
    plans: dict[str, Values] = field(default_factory=dict)
    no_plan_reasons: dict[str, str] = field(default_factory=dict)  # why each remaining branch has no plan
    down: dict[str, str] = field(default_factory=dict)  # the sites that were found to be down, with the reason


@dataclass(slots=True)
class Signalled:
    """Delivers a signal from outside the run."""

    name: str
    fields: Values
    case: int = 0
    at: float | None = None  # when it was given, which may be long before an engine takes it up


A_PERSON = "a person"
ANOTHER_PLAN = "another plan"  # as the source of a result


@dataclass(slots=True)
class Answered:
    """Delivers a person's answer to a question."""

    question: int
    action: str  # supply, retry or fail
    values: Values
    by: str = ""
    at: float | None = None
    origin: str = ""  # the run in which it was really given, if it is reused


@dataclass(slots=True)
class UpdatePolicy:
    """Puts a version of the policy file in force. Its texts have been checked already."""

    path: str
    sources: dict[str, str]


@dataclass(slots=True)
class Inject:
    """Injects a fault in place of the first attempts of each activation of a task, or of a share of all attempts."""

    task: str
    kind: str
    times: int = 1
    share: float = 0.0
    detail: str = ""


STAND_IN = "stand-in"  # the `site` of a fault that a stand-in raises on purpose


@dataclass(slots=True)
class StandIn:
    """Replaces these tasks and all inside them by their stand-ins, and speeds the workflow's own durations up."""

    tasks: list[str]  # names, paths, or `all`
    paths: list[str] = field(default_factory=list)  # the path of every task that is replaced, for reports
    speed: float = 1.0
    samples: Values = field(default_factory=dict)  # the columns that they draw from
    has_loads: bool = False  # `burns` and `holds` are real


@dataclass(slots=True)
class SetOptions:
    """Gives the options of a run that are not the default ones. It comes before `Begin`."""

    interpreter: str = ""  # for the tasks and sites that name none
    keeps_going: bool = False  # after a failure, all that does not depend on it still runs
    # The tasks that may run in each workflow that is run only in part, by the path of its compound task or by "".
    until: dict[str, list[str]] = field(default_factory=dict)
    until_tasks: list[str] = field(default_factory=list)  # the paths from which `until` was worked out
    forced: list[str] = field(default_factory=list)  # the paths of the tasks whose results are not reused
    memory: int = 0  # the bytes that the attempts on this machine may ask for together, or 0 for any amount
    table_id: str = ""  # shared by the runs that one command has started for the rows of a table of cases


@dataclass(slots=True)
class TableRead:
    """Gives the rows of a table that the next input makes the kernel ask for, or the reason why it has none."""

    path: str
    rows: list[Values] = field(default_factory=list)
    problem: str = ""


@dataclass(slots=True)
class Lost:
    """Reports that an attempt of an earlier engine will never give a result."""

    key: int
    is_unstarted: bool = False  # it is known never to have begun


@dataclass(slots=True)
class Resumed:
    """Reports that a new engine has taken over. Until its first `Tick`, it passes on what has happened meanwhile."""

    retries: bool = False  # try a failed case again
    edition: int = 0  # as in `Begin`


@dataclass(slots=True)
class Elapsed:
    """Reports that a new engine, in passing on what has happened in its absence, has come to this time of the run."""

    until: float


@dataclass(slots=True)
class Cancel:
    """Cancels a case."""

    case: int = 0


@dataclass(slots=True)
class SetBreakpoints:
    """Replaces the breakpoints. Each is a workflow, one of its tasks, and a state or "" for the start of its work."""

    breakpoints: list[list[str]]
    steps: bool = False  # pause at the next task, whether or not it has a breakpoint


@dataclass(slots=True)
class PauseNow:
    """Pauses the run where it is."""


@dataclass(slots=True)
class Continue:
    """Ends a pause. It names that pause, so that a request which is repeated does not end the next one too."""

    pause: int
    steps: bool = False  # as in `SetBreakpoints`


@dataclass(slots=True)
class SkipAhead:
    """Puts the workflow's clock forward by some of the time that it has lost in pauses."""

    seconds: float


@dataclass(slots=True)
class Tick:
    """Reports that time has passed, or lets the kernel do the work left over from its last step."""


Input = (
    (Started | Reached | Finished | Faulted | MetricRead | PlanFound | Lost | Health)  # from the sites
    | (Signalled | Answered | UpdatePolicy | Inject | StandIn | SetOptions | TableRead | Cancel)  # from outside
    | (SetBreakpoints | PauseNow | Continue | SkipAhead)  # for debugging
    | (Begin | Resumed | Elapsed | Tick)
)


# ---- Effects


@dataclass(slots=True)
class Proceed:
    """Lets an attempt go on after its `Reached`."""

    key: int


@dataclass(slots=True)
class ReadMetric:
    """Asks for a metric of the machine, such as its free memory. The answer is a `MetricRead`."""

    key: int
    metric: str
    path: str


@dataclass(slots=True)
class FindPlan:
    """Asks for a plan for each branch. The answer is a `PlanFound`.

    A time limit may cut the search short, so the answer is journalled instead of being found again in a replay.
    """

    key: int
    goal: "Goal"
    situations: dict[str, "Situation"]  # by branch


@dataclass(slots=True)
class StopAttempt:
    """Asks for an attempt to be stopped. The attempt must still report, once nothing of it is left running."""

    key: int


@dataclass(slots=True)
class StoreCall:
    """Asks for a call of a stateful task's object to be stored, in the same commit as the events."""

    key: int
    actor: int
    number: int
    inputs: Values
    outputs: Values


@dataclass(slots=True)
class ReleaseActor:
    """Says that a stateful task's object will not be called again."""

    actor: int


Effect = Launch | Proceed | ReadMetric | FindPlan | StopAttempt | StoreCall | ReleaseActor


# ---- Events

REPAIR_EVENTS = ("fault", "remedy", "step", "outcome")
INTERRUPTION_EVENTS = ("interrupted", "interruption ended")
FREQUENT_EVENTS = ("state", "whole", "emit", "attempt", "usage", "stand-in", "settle", "gate", "rule", "delay", "input")
EVENT_KINDS = (
    *FREQUENT_EVENTS,
    *REPAIR_EVENTS,
    *INTERRUPTION_EVENTS,
    *("signal", "question", "answer", "monitor", "policy", "reuse", "lost", "adopt", "again", "site", "plan", "switch"),
    *("files", "kept", "temporary", "waits", "warning", "begin", "pause", "resume", "end"),
    *("breakpoints", "break", "continue", "held"),
)


@dataclass(slots=True)
class Event:
    """One entry in a run's journal. The kinds and their `data` are listed in docs/reference/journal.md."""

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
    """The meanings that a state can have, whatever its structure calls it.

    A repair or a question changes the phase of an activation, and leaves its state as it is.
    """

    QUEUED = "queued"
    EXECUTING = "executing"
    REPAIRING = "repairing"
    ASKING = "asking"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    FINAL = (SUCCEEDED, FAILED, CANCELLED)
