"""What a file declares. The `at` of a named declaration is its name."""

from dataclasses import dataclass
from pathlib import Path

from wfsl.model.expressions import Assignment, Element, Expression, Name
from wfsl.model.policies import Monitor, Planner
from wfsl.model.rules import Rule
from wfsl.model.scenarios import Scenario
from wfsl.model.sites import SiteDeclaration
from wfsl.model.structures import Structure


@dataclass(frozen=True, slots=True)
class Declared(Element):
    name: str

    @property
    def folder(self) -> Path:
        """What `here` means in this declaration."""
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
class Claim(Element):
    """`verb` is `needs`, `keeps` or `releases`."""

    verb: str
    resource: str
    count: int | None


@dataclass(frozen=True, slots=True)
class Escalation(Element):
    """The priority that holds once the deadline is so near."""

    priority: Expression
    within: Expression


@dataclass(frozen=True, slots=True)
class Fact(Element):
    """What is stated or required of an input or an output, besides its type. `at` is that parameter's name."""

    subject: str
    name: str
    value: Expression


@dataclass(frozen=True, slots=True)
class Contingency(Declared):
    """A branch of a composed task's plan: how it does without some tasks or sites, and what else calls for that."""

    without: tuple[Name, ...]
    signal: str | None
    monitor: Name | None
    is_kept_running: bool


@dataclass(frozen=True, slots=True)
class Task(Declared):
    """A task defined in place, or with `uses` a use of a top-level task or a workflow."""

    label: str | None = None
    inputs: tuple[Parameter, ...] = ()
    outputs: tuple[Parameter, ...] = ()
    structure: Name | None = None
    uses: Name | None = None
    arguments: tuple[Assignment, ...] = ()
    operations: tuple[Operation, ...] = ()
    stand_ins: tuple[Operation, ...] = ()
    each: Assignment | None = None
    settings: tuple[Assignment, ...] = ()  # the properties with one value, named by their keywords
    sets: tuple[Assignment, ...] = ()
    checks: tuple[Assignment, ...] = ()
    claims: tuple[Claim, ...] = ()
    env: tuple[Assignment, ...] = ()
    headers: tuple[Assignment, ...] = ()
    carry: tuple[str, ...] = ()
    site: Name | None = None
    escalations: tuple[Escalation, ...] = ()
    facts: tuple[Fact, ...] = ()
    contingencies: tuple[Contingency, ...] = ()

    def setting(self, name: str) -> Expression | None:
        return next((setting.value for setting in self.settings if setting.name == name), None)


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
class Placement(Element):
    node: str
    x: float
    y: float


@dataclass(frozen=True, slots=True)
class Layout(Declared):
    """Positions in the workflow or structure of this name."""

    placements: tuple[Placement, ...] = ()


@dataclass(frozen=True, slots=True)
class Import(Element):
    path: str


@dataclass(frozen=True, slots=True)
class Version(Element):
    number: int


Declaration = (Workflow | Task | Structure | TypeDeclaration | Resource | Layout | Import | Version) | (
    Scenario | Planner | Monitor | SiteDeclaration
)
