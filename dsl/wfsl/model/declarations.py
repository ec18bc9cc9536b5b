"""The declarations of a file, such as workflows, tasks and types. The `at` of a named one is its name's token."""

from dataclasses import dataclass
from pathlib import Path

from wfsl.model.expressions import Assignment, Element, Expression, Name
from wfsl.model.layouts import Layout
from wfsl.model.policies import Monitor, Planner
from wfsl.model.rules import Rule
from wfsl.model.scenarios import Scenario
from wfsl.model.sites import SiteDeclaration
from wfsl.model.structures import Structure

SITE_OPERATIONS = ("python", "shell", "command", "sql", "http")  # the kinds of operation that a site carries out


@dataclass(frozen=True, slots=True)
class Declared(Element):
    name: str

    @property
    def folder(self) -> Path:
        """The folder of the file that holds this declaration, which is what `here` means in it."""
        return self.at.statement.path.parent


@dataclass(frozen=True, slots=True)
class TypeName(Element):
    name: str
    item: "TypeName | None" = None


@dataclass(frozen=True, slots=True)
class TypeDeclaration(Declared):
    parent: TypeName
    choices: tuple[Expression, ...] | None


@dataclass(frozen=True, slots=True)
class Parameter(Declared):
    """An input, an output or a variable."""

    type: TypeName | None
    value: Expression | None


@dataclass(frozen=True, slots=True)
class Resource(Declared):
    label: str | None
    capacity: Expression | None
    queue_limit: Expression | None = None  # how many may wait for it


@dataclass(frozen=True, slots=True)
class ModelParameter(Parameter):
    """A `param`: a value that any expression may read, and that a run or a scenario may set."""

    label: str | None = None


@dataclass(frozen=True, slots=True)
class Operation(Element):
    """An operation or a part of a stand-in. `kind` is its keyword, or `wait signal`.

    `text` is its quoted part (or the fault of `fails`), and `value` its expression.
    """

    kind: str
    state: Name | None = None
    text: str | None = None
    value: Expression | None = None
    assignments: tuple[Assignment, ...] = ()


@dataclass(frozen=True, slots=True)
class ResourceClaim(Element):
    """A task's claim on a resource. `verb` is `needs`, `keeps` or `releases`."""

    verb: str
    resource: str
    count: int | None
    is_alternative: bool = False  # it follows an `or`, and may take the place of the claim before it


@dataclass(frozen=True, slots=True)
class Batching(Element):
    """A task's `batch` line. An incomplete batch may start once its oldest member has waited for the time `within`."""

    size: Expression
    within: Expression | None


@dataclass(frozen=True, slots=True)
class Setup(Element):
    """A task's `setup` line: the time to change a resource over from another kind of work."""

    time: Expression
    kind: Expression | None  # without it, each task is a kind of its own


@dataclass(frozen=True, slots=True)
class Escalation(Element):
    """A priority that a task gets once its deadline is `within` a given time."""

    priority: Expression
    within: Expression


@dataclass(frozen=True, slots=True)
class Fact(Element):
    """A `where` clause, which states or requires something of an input or an output. `at` is that parameter's name."""

    subject: str
    name: str
    value: Expression


@dataclass(frozen=True, slots=True)
class Contingency(Declared):
    """A fallback branch of a composed task: a plan `without` certain tasks or sites.

    Their failure switches to the branch, and so does its `signal` or `monitor`.
    """

    without: tuple[Name, ...]
    signal: str | None
    monitor: Name | None
    is_kept_running: bool


@dataclass(frozen=True, slots=True)
class Task(Declared):
    """A task that is defined in place, or, if it has `uses`, a use of a top-level task or a workflow."""

    label: str | None = None
    inputs: tuple[Parameter, ...] = ()
    outputs: tuple[Parameter, ...] = ()
    structure: Name | None = None
    uses: Name | None = None
    arguments: tuple[Assignment, ...] = ()
    operations: tuple[Operation, ...] = ()
    stand_ins: tuple[Operation, ...] = ()
    each: Assignment | None = None
    settings: tuple[Assignment, ...] = ()  # the plain properties, named by their keywords: see task_properties.py
    sets: tuple[Assignment, ...] = ()
    checks: tuple[Assignment, ...] = ()
    claims: tuple[ResourceClaim, ...] = ()
    batch: Batching | None = None
    setup: Setup | None = None
    env: tuple[Assignment, ...] = ()
    headers: tuple[Assignment, ...] = ()
    carry: tuple[str, ...] = ()
    temporary: tuple[Name, ...] = ()  # the outputs that are removed once they have been read
    site: Name | None = None
    escalations: tuple[Escalation, ...] = ()
    facts: tuple[Fact, ...] = ()
    contingencies: tuple[Contingency, ...] = ()

    def setting(self, name: str) -> Expression | None:
        return next((setting.value for setting in self.settings if setting.name == name), None)

    @property
    def claim_groups(self) -> list[list[ResourceClaim]]:
        """The task's claims, each with its alternatives. `needs a or b, c` gives `[[a, b], [c]]`."""
        groups: list[list[ResourceClaim]] = []
        for claim in self.claims:
            if not claim.is_alternative:
                groups.append([])
            groups[-1].append(claim)
        return groups


@dataclass(frozen=True, slots=True)
class Workflow(Declared):
    label: str | None
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    variables: tuple[Parameter, ...] = ()
    resources: tuple[Resource, ...] = ()
    tasks: tuple[Task, ...] = ()
    rules: tuple[Rule, ...] = ()

    def task(self, name: str) -> Task | None:
        return next((task for task in self.tasks if task.name == name), None)


@dataclass(frozen=True, slots=True)
class Import(Element):
    path: str


@dataclass(frozen=True, slots=True)
class FormatVersion(Element):
    number: int


Declaration = (Workflow | Task | Structure | TypeDeclaration | Resource | Layout | Import | FormatVersion) | (
    ModelParameter | Scenario | Planner | Monitor | SiteDeclaration
)
