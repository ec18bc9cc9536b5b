"""The table of a task's properties, which is all that may stand in its braces but operations and stand-ins.

The loader, the checker, the compiler, the task's form, the BPMN export, the simulation report and the soundness check
all read it. A new property with one value needs its keyword under `setting` in grammar.lark, and a `Setting` here.
"""

from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

from wfsl.model.declarations import Task

Section = Literal[
    "Composition", "Repeat", "Resources and priority", "If it fails", "Afterwards", "Where it runs", "As a stream"
]
# A flag is written without a value. A constant is read before the run, and so is not compiled.
ValueKind = Literal[
    "duration", "count", "count or share", "number", "size", "interpreter", "constant", "constant size", "flag"
]


@dataclass(frozen=True, eq=False)
class TaskProperty:
    """A property with a syntax of its own. It needs a reader in loader/tasks.py, and rows in the task's form.

    `bpmn`, `report` and `soundness` have no defaults, since each is a decision. Where one of them is `special`, that
    part of the product has code of its own for the property.
    """

    keyword: str
    field: str  # of `Task`
    section: Section  # of the task's form, which shows the properties in the table's order
    _: KW_ONLY
    bpmn: Literal["exported", "lost", "special"]  # the export warns of one that is lost
    report: Literal["listed", "omitted", "special"]  # among the assumptions in a simulation's report
    soundness: Literal["ignored", "kept if constant", "special"]  # the search may ignore what cannot change the flow

    def is_given_by(self, task: Task) -> bool:
        if self.field == "claims":
            return any(claim.verb == self.keyword for claim in task.claims)
        return bool(task.setting(self.keyword) if self.field == "settings" else getattr(task, self.field))


@dataclass(frozen=True, eq=False)
class Setting(TaskProperty):
    """A plain property, which is a keyword with one value."""

    field: str = field(default="settings", init=False)
    kind: ValueKind
    label: str
    hint: str  # what the form's empty field shows, which says what holds without it; a flag's word for yes


# fmt: off
_ROWS = (
    Setting("cost", "Composition", "constant", "Cost", "1",
            bpmn="lost", report="listed", soundness="ignored"),
    Setting("size", "Composition", "constant size", "Output size", "0",
            bpmn="lost", report="listed", soundness="ignored"),
    TaskProperty("where", "facts", "Composition",
            bpmn="lost", report="omitted", soundness="special"),
    TaskProperty("branch", "contingencies", "Composition",
            bpmn="lost", report="omitted", soundness="special"),

    TaskProperty("for each", "each", "Repeat",
            bpmn="exported", report="special", soundness="special"),
    Setting("enough", "Repeat", "count or share", "Enough", "all",
            bpmn="lost", report="listed", soundness="special"),
    Setting("at least", "Repeat", "count or share", "At least", "all; or 90%",
            bpmn="lost", report="listed", soundness="special"),
    Setting("limit", "Repeat", "count", "At once", "no limit",
            bpmn="special", report="listed", soundness="special"),

    TaskProperty("needs", "claims", "Resources and priority",
            bpmn="special", report="listed", soundness="special"),
    TaskProperty("keeps", "claims", "Resources and priority",
            bpmn="lost", report="listed", soundness="special"),
    TaskProperty("releases", "claims", "Resources and priority",
            bpmn="lost", report="listed", soundness="special"),
    Setting("priority", "Resources and priority", "number", "Priority", "0; higher goes first",
            bpmn="lost", report="listed", soundness="kept if constant"),
    Setting("preempts", "Resources and priority", "flag", "Interrupts", "Lower priorities",
            bpmn="lost", report="listed", soundness="ignored"),
    Setting("deadline", "Resources and priority", "duration", "Deadline", "none",
            bpmn="lost", report="listed", soundness="ignored"),
    TaskProperty("escalate to", "escalations", "Resources and priority",
            bpmn="lost", report="listed", soundness="ignored"),
    Setting("patience", "Resources and priority", "duration", "Gives up after", "never",
            bpmn="lost", report="listed", soundness="special"),
    TaskProperty("batch", "batch", "Resources and priority",
            bpmn="lost", report="listed", soundness="ignored"),
    TaskProperty("setup", "setup", "Resources and priority",
            bpmn="lost", report="listed", soundness="ignored"),
    Setting("blocks", "Resources and priority", "flag", "Blocks", "Until there is room",
            bpmn="lost", report="listed", soundness="special"),

    Setting("timeout", "If it fails", "duration", "Timeout", "none",
            bpmn="exported", report="listed", soundness="special"),
    TaskProperty("check", "checks", "If it fails",
            bpmn="lost", report="omitted", soundness="ignored"),
    TaskProperty("carry", "carry", "If it fails",
            bpmn="lost", report="omitted", soundness="ignored"),

    TaskProperty("set", "sets", "Afterwards",
            bpmn="special", report="omitted", soundness="ignored"),
    TaskProperty("temporary", "temporary", "Afterwards",
            bpmn="lost", report="omitted", soundness="ignored"),

    TaskProperty("on", "site", "Where it runs",
            bpmn="lost", report="omitted", soundness="ignored"),
    Setting("interpreter", "Where it runs", "interpreter", "Python", "that of its site, or of the run",
            bpmn="lost", report="omitted", soundness="ignored"),
    Setting("cores", "Where it runs", "count", "Cores", "1",
            bpmn="lost", report="listed", soundness="ignored"),
    Setting("memory", "Where it runs", "size", "Memory", "any",
            bpmn="lost", report="listed", soundness="ignored"),
    TaskProperty("env", "env", "Where it runs",
            bpmn="lost", report="omitted", soundness="ignored"),
    TaskProperty("header", "headers", "Where it runs",
            bpmn="lost", report="omitted", soundness="ignored"),

    Setting("stateful", "As a stream", "flag", "Keeps state", "Yes",
            bpmn="lost", report="omitted", soundness="special"),
    Setting("buffer", "As a stream", "count", "Buffer", "1000",
            bpmn="lost", report="listed", soundness="ignored"),
    Setting("checkpoint every", "As a stream", "count", "Checkpoint", "never; or every N calls",
            bpmn="lost", report="listed", soundness="ignored"),
)
# fmt: on
TASK_PROPERTIES = {row.keyword: row for row in _ROWS}
SETTINGS = {row.keyword: row for row in _ROWS if isinstance(row, Setting)}
