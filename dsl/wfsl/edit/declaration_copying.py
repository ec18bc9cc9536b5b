"""Copies the declarations that some tasks need, such as resources, params and workflows, and pastes them."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wfsl.edit import declarations, params, policies, renaming
from wfsl.edit.cut_scenario_lines import CutLine, lines_cut_with
from wfsl.edit.references import Reference, ReferenceFinder, statements_of
from wfsl.edit.rule_specs import RuleSpec
from wfsl.edit.specs import HeadSpec, PropertySpec, ResourceSpec, block_lines, node_of
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit, unused
from wfsl.graphs import breadth_first
from wfsl.loader.expressions import first_name, identifier
from wfsl.model.declarations import ModelParameter, Resource, Task, TypeDeclaration, Workflow
from wfsl.model.expressions import names_in
from wfsl.model.layouts import Layout
from wfsl.model.program import Program
from wfsl.model.structures import Structure
from wfsl.syntax.tree import LINE_END, Block, Statement, SyntaxNode

_Needed = Resource | ModelParameter | TypeDeclaration | Structure | Task | Workflow
CLIPBOARD_WORKFLOW = "_Clipboard"  # holds the copied tasks while they are read


@dataclass(frozen=True, slots=True)
class CopiedDeclarations:
    text: str = ""  # of those in the copied file itself
    own_resources: str = ""  # of the resources of the copied workflow, as its members
    imports: tuple[str, ...] = ()  # the files that declare the rest
    variables: str = ""  # of those that the tasks read or set, as the copied workflow's members
    inputs: tuple[str, ...] = ()  # the names of the copied workflow's inputs that they read
    tasks_left_behind: Mapping[str, str] = field(default_factory=dict)  # the text of each other task that they read
    file: str = ""  # from which they were copied
    workflow: str = ""
    document: int = 0  # tells apart the open texts that were never saved, which all have one path
    planners: str = ""  # of the copied tasks
    outputs: Mapping[str, str] = field(default_factory=dict)  # the type of each output of the copied workflow
    defaults: Mapping[str, str] = field(default_factory=dict)  # of those outputs
    scenario_lines: Sequence[CutLine] = ()  # those that go if the tasks are cut


def needed_by(program: Program, workflow: Workflow, tasks: Iterable[Task]) -> CopiedDeclarations:
    """Returns the declarations that these tasks and the rules between them mention, directly or not."""
    statements = {task.name: task.at.statement for task in tasks}
    rules = [rule.at.statement for rule in workflow.rules if _is_about(RuleSpec.of(rule), set(statements))]
    finder = ReferenceFinder(program, workflow)
    references = [found for statement in (*statements.values(), *rules) for found in finder.within(statement)]
    values = _values_behind(finder, workflow, references)
    variables = [variable.at.statement for variable in workflow.variables if variable.name in values]
    read = {found.subject for found in references if found.kind in ("output", "history")} - statements.keys()
    first = _mentions_in(program, workflow, [*statements.values(), *rules, *variables])
    own = [resource for resource in workflow.resources if ("resource", resource.name) in first]
    first += _mentions_in(program, workflow, [resource.at.statement for resource in own])
    policy = {name: policies.lines_for_task(program, workflow.name, name) for name in statements}
    first += [key for lines in policy.values() for line in lines for key in _mentions_in_policy(program, line)]
    known = _declared(program)
    first = [key for key in first if key in known and key not in {("resource", resource.name) for resource in own}]
    keys = breadth_first(first, lambda key: _mentions(program, known[key], known))
    # A param may read only those before it, so params keep the order of the file.
    found: list[_Needed] = [param for name, param in program.params.items() if ("param", name) in keys]
    found += [known[key] for key in keys if key[0] != "param"]
    local = [one for one in found if _statement_of(one).path == program.path]
    layouts = [
        program.layouts[one.name]
        for one in local
        if isinstance(one, Workflow | Structure) and one.name in program.layouts
    ]
    return CopiedDeclarations(
        "\n".join(_text_of(program, one) for one in (*local, *layouts)),
        "\n".join(_as_member(program, resource) for resource in own),
        tuple(dict.fromkeys(str(_statement_of(one).path) for one in found if one not in local)),
        "\n".join(line for one in variables for line in (*description_of(program, one), one.text)),
        tuple(given.name for given in workflow.inputs if given.name in values),
        {task.name: task.at.statement.text for task in workflow.tasks if task.name in read},
        str(program.path),
        workflow.name,
        planners="\n".join(_planner_text(name, lines) for name, lines in policy.items() if lines),
        outputs={output.name: output.type for output in HeadSpec.of(workflow).outputs},
        defaults={output.name: output.value for output in HeadSpec.of(workflow).outputs if output.value},
        scenario_lines=lines_cut_with(program, workflow, statements.keys()),
    )


def _planner_text(task: str, lines: policies.Lines) -> str:
    return "\n".join(block_lines(f"planner for {CLIPBOARD_WORKFLOW}.{task}", lines, is_multiline=True))


def _mentions_in_policy(program: Program, line: policies.RemedySpec | PropertySpec) -> list[tuple[str, str]]:
    """Returns the tasks that a line of a planner runs, and the params that it reads."""
    steps = line.steps if isinstance(line, policies.RemedySpec) else ()
    keys = [("task", step.target) for step in steps if step.kind in ("run", "use")]
    reads = ReferenceFinder(program, None).in_measure(line.at) if isinstance(line.at, SyntaxNode) else ()
    return keys + [("param", read.subject) for read in reads if read.kind == "value"]


def _values_behind(finder: ReferenceFinder, workflow: Workflow, references: list[Reference]) -> set[str]:
    """Returns the values that are read or set, with those that the first values of the variables among them read."""
    variables = {variable.name: variable.at.statement for variable in workflow.variables}

    def values_in(found: Iterable[Reference]) -> list[str]:
        return [one.subject for one in found if one.kind in ("value", "variable")]

    def read_by(name: str) -> list[str]:
        return values_in(finder.within(variables[name])) if name in variables else []

    return set(breadth_first(values_in(references), read_by))


def bring_along(transaction: EditTransaction, workflow: str, scratch: EditTransaction, imports: Iterable[str]) -> None:
    """Adds what the file lacks of the declarations in `scratch`, whose main workflow holds the pasted tasks.

    A resource of the same name is the same resource, unless their labels say otherwise. A declaration that differs from
    the file's own is renamed in `scratch`, so that neither changes its meaning.
    """
    for path in map(Path, imports):
        if path.is_file():
            twice = _declared_twice(transaction.program)
            declarations.add_import(transaction, path)
            for name in sorted(_declared_twice(transaction.program) - twice):
                raise BadEdit(f"these tasks need {path.name}, which has a `{name}` as this file does; rename one first")
    program = transaction.program
    known = _declared(program)
    values = {value.name for flow in program.workflows.values() for value in (*flow.inputs, *flow.variables)}
    while clash := next(_clashes(known, values, scratch.program), None):
        names = set(_declared(scratch.program))
        _rename(scratch, clash, values | {name for _, name in (*known, *names)})
        for _, new in _declared(scratch.program).keys() - names:
            transaction.warnings.append(f"`{clash.name}` is taken here, so the pasted tasks bring it as `{new}`")
    pasted = scratch.program
    assert pasted.main
    own = {resource.name for resource in transaction.workflow(workflow).resources}
    inner = (task for flow in pasted.workflows.values() if flow is not pasted.main for task in flow.tasks)
    needed_outside = {claim.resource for task in (*pasted.tasks.values(), *inner) for claim in task.claims}
    for key, one in _declared(pasted).items():
        is_there = key in known or (key[0] == "resource" and one.name in own - needed_outside)
        if not is_there and one is not pasted.main:
            transaction.add_declaration(lines_of_declaration(pasted, one))
            transaction.apply()
            if key[0] in ("task", "structure") and (layout := pasted.layouts.get(one.name)):
                transaction.add_declaration(lines_of_declaration(pasted, layout), is_layout=True)
                transaction.apply()
    for resource in pasted.main.resources:
        if resource.name not in own and resource.name not in transaction.program.resources:
            declarations.add_resource(transaction, workflow, ResourceSpec.of(resource))


def _declared_twice(program: Program) -> set[str]:
    kinds = ModelParameter, Resource, TypeDeclaration, Structure, Task | Workflow
    names = Counter((kind, one.name) for one in program.declarations for kind in kinds if isinstance(one, kind))
    return {name for (_, name), count in names.items() if count > 1}


def _declared(program: Program) -> dict[tuple[str, str], _Needed]:
    """Returns the top-level declarations by their kinds and names. Tasks and workflows share their names."""
    return {
        **{("param", name): one for name, one in program.params.items()},
        **{("resource", name): one for name, one in program.resources.items()},
        **{("type", name): one for name, one in program.types.items()},
        **{("structure", name): one for name, one in program.structures.items() if one.at},
        **{("task", name): one for name, one in program.tasks.items()},
        **{("task", name): one for name, one in program.workflows.items()},
    }


def _is_about(rule: RuleSpec, names: set[str]) -> bool:
    """Tells whether a rule may be copied with the tasks of these names."""
    triggers = rule.trigger.tasks
    return triggers <= names and (bool(triggers) or any(target.name in names for target in rule.targets))


def _mentions(program: Program, declared: _Needed, known: Container[tuple[str, str]]) -> list[tuple[str, str]]:
    workflow = declared if isinstance(declared, Workflow) else None
    statements = statements_of(workflow) if workflow else [_statement_of(declared)]
    return [key for key in _mentions_in(program, workflow, statements) if key in known]


def _mentions_in(program: Program, workflow: Workflow | None, statements: list[Statement]) -> list[tuple[str, str]]:
    kinds = {"type_name": "type", "shape": "structure", "use": "task"}
    nodes = (node for statement in statements for _, node in node_of(statement).walk() if isinstance(node, SyntaxNode))
    keys = [(kinds[node.kind], identifier(first_name(node))) for node in nodes if node.kind in kinds]
    finder = ReferenceFinder(program, workflow)
    for statement in statements:
        keys += [("resource", found.subject) for found in finder.within(statement) if found.kind == "resource"]
        keys += [("param", read.subject) for read in finder.params_read(statement)]
    return keys


def _clashes(known: dict[tuple[str, str], _Needed], values: set[str], pasted: Program) -> Iterator[_Needed]:
    """Yields the pasted declarations whose names mean something else in the file. `values` are those of workflows."""
    for key, one in _declared(pasted).items():
        if key in known:
            if one is not pasted.main and _differs(one, known[key]):
                yield one
        elif key[0] == "param" and one.name in values:
            yield one


def _differs(pasted: _Needed, own: _Needed) -> bool:
    if not (isinstance(pasted, Resource) and isinstance(own, Resource)):
        return pasted != own
    return len({one.label.casefold().removesuffix("s") for one in (pasted, own) if one.label}) > 1


def _rename(scratch: EditTransaction, declared: _Needed, taken: set[str]) -> None:
    new = unused(declared.name, taken)
    if isinstance(declared, TypeDeclaration):
        renaming.rename_type(scratch, declared.name, new)
    elif isinstance(declared, ModelParameter):
        params.rename_param(scratch, declared.name, params.free_name(scratch.program, new))
    elif isinstance(declared, Structure):
        renaming.rename_structure(scratch, declared.name, new)
    elif isinstance(declared, Resource):
        renaming.rename_resource(scratch, None, declared.name, new)
    else:
        renaming.rename_declaration(scratch, declared.name, new)


def _as_member(program: Program, resource: Resource) -> str:
    """Returns a workflow's resource. A number that is worked out from that workflow's inputs is left behind."""
    spec = ResourceSpec.of(resource)
    if resource.capacity and names_in(resource.capacity) - program.params.keys():
        spec = replace(spec, capacity="")
    if resource.queue_limit and names_in(resource.queue_limit) - program.params.keys():
        spec = replace(spec, queue_limit="")
    return "\n".join(spec.lines())


def _statement_of(declared: _Needed | Layout) -> Statement:
    assert declared.at, "a built-in structure is never copied"
    return declared.at.statement


def _text_of(program: Program, declared: _Needed | Layout) -> str:
    head = _statement_of(declared)
    tree = program.trees[head.path]
    block = next((part for part in tree.parts if isinstance(part, Block) and part.head is head), None)
    text = tree.text[tree.offsets[head] : tree.offsets[block.close] + 1] if block and block.close else head.text
    return "\n".join([*description_of(program, head), text])


def description_of(program: Program, statement: Statement) -> list[str]:
    """Returns the comment above a statement, unless that is in an imported file."""
    return EditTransaction(program).description_of(statement) if statement.path == program.path else []


def lines_of_declaration(program: Program, declared: _Needed | Layout) -> list[str]:
    return LINE_END.split(_text_of(program, declared))
