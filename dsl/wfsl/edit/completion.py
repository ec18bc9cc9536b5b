"""Lists what could be written in an expression, for completion and for connecting an input."""

from collections.abc import Callable, Iterable
from pathlib import Path

from wfsl.edit.user_input import name_from
from wfsl.graphs import ancestors
from wfsl.model.declarations import Task, Workflow
from wfsl.model.expressions import Call, Comprehension, Expression, ListOf, Literal, Name, RecordOf
from wfsl.model.functions import FUNCTIONS
from wfsl.model.program import Program
from wfsl.syntax.lexicon import is_name
from wfsl.syntax.parser import terminals
from wfsl.types import ANY, BUILT_IN_TYPES, INT, Type, list_of

HeadingsIn = Callable[[Path], Iterable[str]]  # reads a table, which only the engine can do


def upstream_of(program: Program, workflow: Workflow, names: Iterable[str]) -> list[str]:
    """Returns the tasks that can come before these, the nearest first."""
    return [node for node in ancestors(program.task_graph(workflow).enabling, names) if isinstance(node, str)]


def sources_in(program: Program, workflow: Workflow, tasks: list[str]) -> dict[str, Type]:
    """Returns the types of these tasks' outputs, followed by those of the inputs, variables and params."""
    declared = {task.name: task for task in workflow.tasks}
    sources = {}
    for definition in (program.define(declared[name]) for name in tasks if name in declared):
        for output in definition.outputs:
            source_type = program.resolve(output.type)
            sources[f"{definition.layers[0].name}.{output.name}"] = (
                list_of(source_type) if definition.each else source_type
            )
    own = {value.name: program.resolve(value.type) for value in (*workflow.inputs, *workflow.variables)}
    return sources | own | {name: found for name, found in param_types(program).items() if name not in own}


def param_types(program: Program) -> dict[str, Type]:
    return {name: program.resolve(param.type) for name, param in program.params.items()}


def queue_readings(program: Program, workflow: Workflow | None) -> dict[str, Type]:
    """Returns the expressions that read how many wait for each resource, and how many of it are busy and free."""
    names = dict.fromkeys([*(own.name for own in (workflow.resources if workflow else ())), *program.resources])
    functions = [function for function, signature in FUNCTIONS.items() if signature.reads_resource]
    return {f"{function}({name})": INT for function in functions for name in names}


def fitting(sources: dict[str, Type], wanted: Type) -> list[str]:
    """Returns the sources that fit a type. Those of exactly that type come first."""

    def fits(source_type: Type) -> bool:
        return ANY in (source_type, wanted) or (
            wanted.may_hold(source_type) and wanted.base in (source_type.base, "real")
        )

    return sorted(
        (name for name, source_type in sources.items() if fits(source_type)), key=lambda name: sources[name] != wanted
    )


def words_in(program: Program, workflow: Workflow | None) -> list[str]:
    sources = sources_in(program, workflow, [task.name for task in workflow.tasks]) if workflow else program.params
    tasks = [task.name for task in workflow.tasks] if workflow else []
    return [*sources, *tasks, *(f"{name}(" for name in FUNCTIONS), "here", "true", "false", "none"]


def sheet_named_by(items: Expression | None) -> str | None:
    """Returns the path in `table("…")`, or None for any other expression."""
    match items:
        case Call(function="table", arguments=(Literal(value=str(path)),)):
            return path
    return None


def item_fields(program: Program, workflow: Workflow | None, task: Task, headings_in: HeadingsIn) -> list[str]:
    """Returns each `item.field` of a task that is repeated for the rows of a table, for a grid or for other records."""
    if task.each is None:
        return []
    values = (*program.params.values(), *((*workflow.inputs, *workflow.variables) if workflow else ()))
    defaults = {one.name: one.value for one in values}

    def fields_of(items: Expression | None) -> Iterable[str]:
        if path := sheet_named_by(items):
            headings = headings_in(task.at.statement.path.parent / path)
            return [heading if is_name(heading) else name_from(heading, "") for heading in headings]
        match items:
            case Name(name=name):
                return fields_of(defaults.pop(name, None))  # it is taken out, since two defaults may name each other
            case ListOf(items=(RecordOf(fields=fields), *_)) | Comprehension(item=RecordOf(fields=fields)):
                return [field.name for field in fields]
            case Comprehension(is_flattened=True):
                return fields_of(items.item)
            case Comprehension(item=Name(name=name)) if name == items.variable:
                return fields_of(items.source)
        return []

    return [f"{task.each.name}.{field}" for field in dict.fromkeys(fields_of(task.each.value)) if field]


def names_in_source(program: Program, headings_in: HeadingsIn = lambda _: ()) -> list[str]:
    """Returns every word that the source editor may complete, with the file's own names first."""
    workflows = program.workflows.values()
    own = [member.name for workflow in workflows for member in (*workflow.tasks, *workflow.resources)]
    own += [word for workflow in workflows for word in words_in(program, workflow)]
    for workflow in workflows:
        own += [word for task in workflow.tasks for word in item_fields(program, workflow, task, headings_in)]
    own += [
        *program.workflows,
        *program.tasks,
        *program.structures,
        *program.resources,
        *program.types,
        *program.params,
    ]
    own += [state for structure in program.structures.values() for state in structure.states]
    return [*own, *(word for word in terminals() if word.isalpha()), *BUILT_IN_TYPES]


def type_names(program: Program) -> list[str]:
    return [*BUILT_IN_TYPES, "list[file]", "list[text]", "list[real]", "list[int]", "list[record]", *program.types]
