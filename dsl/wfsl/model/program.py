"""A file with all that it imports, and the look-ups that the checker, the kernel and the diagrams share."""

import re
from collections import ChainMap
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, TypeVar
from unicodedata import normalize

from wfsl import limits
from wfsl.graphs import breadth_first
from wfsl.model.declarations import (
    Contingency,
    Declaration,
    Fact,
    ModelParameter,
    Operation,
    Parameter,
    Resource,
    ResourceClaim,
    Task,
    TypeDeclaration,
    TypeName,
    Workflow,
)
from wfsl.model.expressions import Assignment, Call, Expression, Literal, Name, Unary, walk
from wfsl.model.faults import LEVELS
from wfsl.model.interpreters import interpreter_in
from wfsl.model.layouts import Layout
from wfsl.model.policies import Monitor, Planner
from wfsl.model.rules import InState, Target
from wfsl.model.scenarios import Scenario, SweepDeclaration
from wfsl.model.sites import OPTIONS, PROCESSES, THREADS, SiteDeclaration, SiteSpec
from wfsl.model.structures import BUILT_IN_STRUCTURES, ENOUGH, SIMPLE, Structure
from wfsl.model.task_graph import TaskGraph
from wfsl.problems import Location, Problem
from wfsl.syntax.tree import Statement, Syntax, SyntaxNode, SyntaxTree
from wfsl.types import ANY, BUILT_IN_TYPES, Type, list_of

_Named = TypeVar(
    "_Named", Workflow, Task, Structure, TypeDeclaration, Resource, ModelParameter, Layout, Monitor, Scenario
)
BUILT_IN_SITES = (PROCESSES, THREADS)


@dataclass(frozen=True)
class Definition:
    """A task together with the top-level tasks and the workflow that it uses, directly or not."""

    layers: tuple[Task, ...]  # the task, then each top-level task that it uses; an earlier one's property wins
    workflow: Workflow | None  # what a compound task runs
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    structure: Structure
    is_known: bool  # false if it uses something that is not declared

    @cached_property
    def each(self) -> Assignment | None:
        return next((layer.each for layer in self.layers if layer.each), None)

    @property
    def marks_enough(self) -> bool:
        """Tells whether `[task, enough]` means that enough copies succeeded, and is no state of its structure."""
        return self.each is not None and ENOUGH not in self.structure.states

    @cached_property
    def is_composed(self) -> bool:
        return any(operation.kind == "compose" for operation in self.layers[-1].operations)

    @property
    def source(self) -> Task | Workflow:
        """The declaration that gives the task its inputs and outputs."""
        return self.workflow or self.layers[-1]

    @property
    def site(self) -> str | None:
        return next((layer.site.name for layer in self.layers if layer.site), None)

    @property
    def facts(self) -> list[tuple[Task, Fact]]:
        """The task's facts, each with the layer that declares it."""
        found = {(fact.subject, fact.name): (layer, fact) for layer in reversed(self.layers) for fact in layer.facts}
        return list(found.values())

    @property
    def claims(self) -> list[ResourceClaim]:
        """The claims on resources of all the layers, the task's own first."""
        return [claim for layer in self.layers for claim in layer.claims]

    @property
    def contingencies(self) -> list[Contingency]:
        return list({branch.name: branch for layer in reversed(self.layers) for branch in layer.contingencies}.values())

    def setting(self, name: str) -> Expression | None:
        return next(filter(None, (layer.setting(name) for layer in self.layers)), None)

    @property
    def fields(self) -> list[str]:
        """The names that may follow the task's name and a dot. They also tell a task's `t.x` from a value's."""
        each = ["items", "failed_items"] if self.each else []
        return [*(output.name for output in self.outputs), *each, "fault"]

    def starts_at(self, target: Target) -> bool:
        """Tells whether enabling this target starts a new activation, rather than opening a gate of a live one."""
        return target.state is None or target.state.name == self.structure.initial

    def means_success(self, leaf: InState) -> bool:
        return set(self.states_of(leaf)) <= set(self.structure.success)

    def states_of(self, leaf: InState) -> tuple[str, ...]:
        return (leaf.state.name,) if leaf.state else self.structure.success

    @cached_property
    def operations(self) -> dict[str, tuple[Task, Operation]]:
        """The operation of each state that has one, with the layer that wrote it."""
        return {
            operation.state.name if operation.state else self.structure.working_state: (layer, operation)
            for layer in reversed(self.layers)
            for operation in layer.operations
        }

    @property
    def stand_ins(self) -> dict[str, list[tuple[Task, Operation]]]:
        """The parts of each state's stand-in. A layer's `takes` or `fails` overrides those of later layers."""
        found: dict[str, list[tuple[Task, Operation]]] = {}
        for layer in self.layers:
            for part in layer.stand_ins:
                parts = found.setdefault(part.state.name if part.state else self.structure.working_state, [])
                if part.kind == "gives" or all(
                    other_layer is layer or other.kind != part.kind for other_layer, other in parts
                ):
                    parts.append((layer, part))
        return found


@dataclass(frozen=True, eq=False)
class Program:
    """A file with all that it imports.

    It may have errors, so that an unfinished file can be drawn. `wfsl.load` returns only programs without errors.
    """

    path: Path
    trees: dict[Path, SyntaxTree]
    declarations: tuple[Declaration, ...]  # the main file's come first
    reading_problems: tuple[Problem, ...] = ()
    unread: tuple[Statement, ...] = ()  # the statements that those problems are in
    policy_files: tuple[Path, ...] = ()  # a separate policy, then what only it imports
    _types: dict[str, Type] = field(default_factory=dict, init=False, repr=False)
    # These caches are keyed by `id`. Each entry refers to its task or workflow, so that the id cannot be reused.
    _definitions: dict[int, Definition] = field(default_factory=dict, init=False, repr=False)
    _members: dict[int, tuple[Workflow, dict[str, Definition]]] = field(default_factory=dict, init=False, repr=False)
    _graphs: dict[int, TaskGraph] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def workflows(self) -> dict[str, Workflow]:
        return self._named(Workflow)

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return self._named(Task)

    @cached_property
    def structures(self) -> dict[str, Structure]:
        return self._named(Structure) | BUILT_IN_STRUCTURES

    @cached_property
    def types(self) -> dict[str, TypeDeclaration]:
        return self._named(TypeDeclaration)

    @cached_property
    def resources(self) -> dict[str, Resource]:
        return self._named(Resource)

    @cached_property
    def params(self) -> dict[str, ModelParameter]:
        return self._named(ModelParameter)

    @property
    def all_params(self) -> list[ModelParameter]:
        """The params as they are declared, even if a name is repeated."""
        return [declaration for declaration in self.declarations if isinstance(declaration, ModelParameter)]

    def run_inputs(self, workflow: Workflow) -> tuple[Parameter, ...]:
        """Returns all that a run of this workflow may be given: its inputs, and then the program's params."""
        return (*workflow.inputs, *self.params.values())

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        return self._named(Layout)

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        return self._named(Scenario)

    @cached_property
    def site_declarations(self) -> dict[str, SiteDeclaration]:
        """The declared sites and groups. One in a policy file overrides the workflow's of the same name."""
        found = [declaration for declaration in self.declarations if isinstance(declaration, SiteDeclaration)]
        return {site.name: site for site in sorted(found, key=lambda site: site.at.statement.path in self.policy_files)}

    @cached_property
    def sites(self) -> dict[str, SiteSpec]:
        declared = {name: _spec_of(site) for name, site in self.site_declarations.items() if not site.is_group}
        return {name: SiteSpec(name, name) for name in BUILT_IN_SITES} | declared

    @cached_property
    def site_names(self) -> list[str]:
        """The names of all sites and groups, the built-in ones included."""
        return [*BUILT_IN_SITES, *self.site_declarations]

    def has_place(self, name: str) -> bool:
        """Tells whether there is a site or a group of this name."""
        return name in self.site_declarations or name in BUILT_IN_SITES

    def sites_within(self, place: str) -> list[str]:
        """Returns the name of a site, or that of a group followed by those of its members at every depth."""
        declared = self.site_declarations
        return breadth_first([place], lambda name: [m.name for m in declared[name].members] if name in declared else ())

    def members_of(self, place: str) -> list[SiteSpec]:
        """Returns the sites at which work for a site or a group may run, the cheapest first."""
        return sorted(filter(None, map(self.sites.get, self.sites_within(place))), key=lambda site: site.cost)

    @cached_property
    def has_temporary_outputs(self) -> bool:
        return any(task.temporary for task in self.all_tasks)

    @cached_property
    def composes(self) -> bool:
        return any(operation.kind == "compose" for task in self.all_tasks for operation in task.operations)

    @cached_property
    def monitors(self) -> dict[str, Monitor]:
        return self._named(Monitor)

    @cached_property
    def planners(self) -> dict[str, list[Planner]]:
        """The planners of each subject. Those of a policy file come first."""
        found: dict[str, list[Planner]] = {}
        planners = [declaration for declaration in self.declarations if isinstance(declaration, Planner)]
        for planner in sorted(planners, key=lambda one: one.at.statement.path not in self.policy_files):
            for subject in planner.subjects:
                found.setdefault(str(subject), []).append(planner)
        return found

    @cached_property
    def check_names(self) -> set[str]:
        owners: list[Task | Planner] = [*self.all_tasks, *(one for some in self.planners.values() for one in some)]
        return {check.name for owner in owners for check in owner.checks}

    @cached_property
    def fault_kinds(self) -> list[str]:
        """The kinds of fault that the engine or this program can raise."""
        targets = [target for workflow in self.workflows.values() for rule in workflow.rules for target in rule.targets]
        given = [a for target in targets if target.name == "fail" for a in target.arguments if a.name == "kind"]
        chosen = [constant(kind.value) for kind in given]
        chosen += [part.text for task in self.all_tasks for part in task.stand_ins]
        chosen += [state for structure in self.structures.values() for state in structure.failure]
        return list(dict.fromkeys([*LEVELS, *sorted(self.check_names), *map(str, filter(None, chosen))]))

    @cached_property
    def counted_resources(self) -> frozenset[str]:
        """The resources whose waiting activations must be counted, for a limit or for an expression that reads them."""
        own = (resource for workflow in self.workflows.values() for resource in workflow.resources)
        limited = {resource.name for resource in (*self.resources.values(), *own) if resource.queue_limit}
        return self.names_given_to("queue", "busy", "free") | limited

    @cached_property
    def has_blocking(self) -> bool:
        return any(task.settings and task.setting("blocks") for task in self.all_tasks)

    def names_given_to(self, *functions: str) -> frozenset[str]:
        """Returns the names that stand as the first argument in any call of these functions."""
        mention = re.compile(rf"\b(?:{'|'.join(functions)})\s*\(", re.IGNORECASE)
        trees = (tree for tree in self.trees.values() if mention.search(tree.text))
        statements = (one for tree in trees for one in tree.pieces() if isinstance(one, Statement))
        nodes = (one.node for one in statements if one.node and mention.search(one.text))
        parts = (part for node in nodes for _, part in node.walk() if isinstance(part, SyntaxNode))
        calls = (part for part in parts if part.kind == "call" and part.first.keyword in functions and part.nodes())
        return frozenset(normalize("NFC", call.nodes()[0].first.text) for call in calls)

    @cached_property
    def secrets(self) -> list[str]:
        """The names of the secrets that the program reads."""
        expressions = [operation.value for task in self.all_tasks for operation in task.operations if operation.value]
        expressions += [entry.value for task in self.all_tasks for entry in (*task.env, *task.headers)]
        parts = [part for expression in expressions for part in walk(expression)]
        calls = [part for part in parts if isinstance(part, Call) and part.function == "secret" and part.arguments]
        return sorted({str(constant(call.arguments[0])) for call in calls})

    @property
    def main(self) -> Workflow | None:
        """The workflow that runs: the first in the main file."""
        return next((workflow for workflow in self.workflows.values() if workflow.at.statement.path == self.path), None)

    @property
    def all_tasks(self) -> list[Task]:
        """The top-level tasks, followed by the tasks of each workflow."""
        return [*self.tasks.values(), *(task for workflow in self.workflows.values() for task in workflow.tasks)]

    def locate(self, syntax: Syntax) -> Location:
        return self.trees[syntax.statement.path].locate(syntax)

    def define(self, task: Task) -> Definition:
        return self._definitions.get(id(task)) or self._definitions.setdefault(id(task), self._defined(task))

    def define_use(self, name: str) -> Definition:
        """Returns the definition of a task that does nothing but use this top-level task or workflow."""
        return self._defined(_use_of(self.tasks.get(name) or self.workflows[name]))

    def _defined(self, task: Task) -> Definition:
        layers = [task]
        while (uses := layers[-1].uses) and uses.name in self.tasks and len(layers) <= limits.NESTING:
            layers.append(self.tasks[uses.name])
        workflow = self.workflows.get(uses.name) if uses else None
        source = workflow or layers[-1]
        structure_name = layers[-1].structure
        structure = self.structures.get(structure_name.name) if structure_name else SIMPLE
        is_known = bool(structure and (workflow or not uses))
        return Definition(tuple(layers), workflow, source.inputs, source.outputs, structure or SIMPLE, is_known)

    def origins_of(self, definition: Definition) -> tuple[str, ...]:
        """Returns the names of the top-level tasks among a definition's layers."""
        return tuple(layer.name for layer in definition.layers if self.tasks.get(layer.name) is layer)

    def inside(self, definition: Definition) -> Workflow | None:
        """Returns the workflow that a compound task runs.

        For a composed task, that is a workflow which has no rules, and a task for every step that a plan may have.
        """
        if not definition.is_composed:
            return definition.workflow
        return Workflow(definition.layers[0].at, "", None, (), (), tasks=self._steps)

    @cached_property
    def _steps(self) -> tuple[Task, ...]:
        return tuple(_use_of(self.tasks[name]) for name in self.parts)

    @cached_property
    def parts(self) -> dict[str, Definition]:
        """The top-level tasks that a plan may have as steps. Composed ones are left out, as they could recurse."""
        definitions = {name: self.define(task) for name, task in self.tasks.items()}
        return {
            name: definition
            for name, definition in definitions.items()
            if definition.outputs and not any(one.is_composed for one in self.with_those_inside(definition))
        }

    def with_those_inside(self, definition: Definition) -> list[Definition]:
        """Returns the definition, followed by those of the tasks inside it at any depth."""
        workflows = self.workflows_used_by(definition.workflow) if definition.workflow else []
        return [definition, *(self.define(task) for workflow in workflows for task in workflow.tasks)]

    def tasks_within(self, name: str) -> set[str]:
        """Returns this top-level task's name, with those of the top-level tasks that it may run at any depth."""
        return {origin for one in self.with_those_inside(self.parts[name]) for origin in self.origins_of(one)}

    def definitions_in(self, workflow: Workflow) -> dict[str, Definition]:
        """Maps the name of each task in a workflow to its definition. If a name is repeated, the first counts."""
        if id(workflow) not in self._members:
            self._members[id(workflow)] = workflow, {task.name: self.define(task) for task in reversed(workflow.tasks)}
        return self._members[id(workflow)][1]

    def task_graph(self, workflow: Workflow) -> TaskGraph:
        return self._graphs.setdefault(id(workflow), TaskGraph(workflow.rules, self.definitions_in(workflow)))

    def workflows_used_by(self, workflow: Workflow) -> list[Workflow]:
        """Returns the workflow itself, and then those inside it at any depth, the outermost first."""
        known = ChainMap({workflow.name: workflow}, self.workflows)
        names = breadth_first([workflow.name], lambda name: [inner for _, inner in self._calls_in(known[name])])
        return [known[name] for name in names]

    def paths_to_workflows(self, root: str) -> dict[str, tuple[str, ...]]:
        """Maps the root and each workflow that it uses to the shortest chain of compound tasks that leads there."""
        paths: dict[str, tuple[str, ...]] = {root: ()}
        for outer in self.workflows_used_by(self.workflows[root]):
            for task, inner in self._calls_in(outer):
                paths.setdefault(inner, (*paths[outer.name], task))
        return paths

    def _calls_in(self, workflow: Workflow) -> list[tuple[str, str]]:
        """Returns the name of each compound task, with that of the workflow that it runs."""
        return [
            (task.name, inner.name) for task in workflow.tasks if task.uses and (inner := self.define(task).workflow)
        ]

    def scenario_in_full(self, scenario: Scenario) -> Scenario:
        """Returns the scenario with all that it inherits through `like`."""
        chain = [scenario]
        while (like := chain[-1].like) and like.name in self.scenarios and len(chain) <= limits.NESTING:
            chain.append(self.scenarios[like.name])
        return reduce(lambda base, own: own.inheriting_from(base), reversed(chain))

    def swept_kind(self, sweep: SweepDeclaration) -> str:
        """Says what a sweep varies: `resource`, `param` or `demand`. An unknown name is taken for a resource's."""
        name = sweep.subject.name
        if sweep.is_extra or name in self.resources:
            return "resource"
        return "param" if name in self.params else "demand" if name.lower() == "demand" else "resource"

    def workflow_of(self, scenario: Scenario) -> Workflow | None:
        named = self.scenario_in_full(scenario).workflow
        return self.workflows.get(named.name) if named else self.main

    def resolve(self, written: TypeName | None, depth: int = 0) -> Type:
        """Looks up a type's name. A type that is missing, unknown or declared in terms of itself is `any`."""
        if written is None or depth > limits.NESTING:
            return ANY
        if declared := self.types.get(written.name):
            if written.name not in self._types:
                parent = self.resolve(declared.parent, depth + 1)
                choices = tuple(map(constant, declared.choices)) if declared.choices else parent.choices
                self._types[written.name] = replace(parent, lineage=(written.name, *parent.lineage), choices=choices)
            return self._types[written.name]
        if written.item:
            return list_of(self.resolve(written.item, depth + 1))
        return BUILT_IN_TYPES.get(written.name.lower(), ANY)

    def type_named(self, name: str) -> Type:
        return self.resolve(TypeName(self.types[name].at, name))

    def _named(self, kind: type[_Named]) -> dict[str, _Named]:
        found: dict[str, _Named] = {}
        for declaration in self.declarations:
            if isinstance(declaration, kind):
                found.setdefault(declaration.name, declaration)
        return found


def _use_of(declaration: Task | Workflow) -> Task:
    return Task(declaration.at, declaration.name, uses=Name(declaration.at, declaration.name))


def _spec_of(site: SiteDeclaration) -> SiteSpec:
    lists = {name for name, syntax in OPTIONS.get(site.kind, {}).items() if syntax.is_many}
    written = dict[str, list[Any]]()
    for option in site.options:
        written.setdefault(option.name, []).extend(map(constant, option.values))
    options: dict[str, Any] = {
        name: values if len(values) > 1 or name in lists else next(iter(values), True)
        for name, values in written.items()
    }
    if type(options.get("python")) is str:
        options["python"] = interpreter_in(str(site.at.statement.path.parent), options["python"])
    slots = options.pop("slots", None)
    prices = [options.pop(name, 0) for name in ("cost", "transfer")]
    prices = [price if type(price) in (int, float) else 0 for price in prices]
    return SiteSpec(site.name, site.kind, options, slots, *prices)


def constant(expression: Expression | None) -> bool | int | float | str | None:
    """Returns the value of a literal, which may have a minus sign, or None for any other expression."""
    match expression:
        case Literal(value=value):
            return value
        case Unary(operator="-", operand=Literal(value=int() | float() as number)):
            return -number
    return None
