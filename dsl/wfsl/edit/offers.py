"""What could be written in an expression, for completion and for wiring an input."""

from wfsl.model.declarations import Workflow
from wfsl.model.functions import FUNCTIONS
from wfsl.model.program import Program
from wfsl.model.rules import InState, leaves
from wfsl.syntax.parser import terminals
from wfsl.types import ANY, BUILT_IN_TYPES, Type, list_of


def upstream_of(workflow: Workflow, names: list[str]) -> list[str]:
    """The tasks that can come before these, the nearest first."""
    before: dict[str, list[str]] = {}
    for rule in workflow.rules:
        sources = [part.task.name for part in leaves(rule.trigger) if isinstance(part, InState)]
        for target in rule.targets if rule.verb == "enables" else ():
            before.setdefault(target.name, []).extend(sources)
    found = [source for name in names for source in before.pop(name, ())]
    for name in found:
        found += before.pop(name, ())
    return list(dict.fromkeys(found))


def sources_in(program: Program, workflow: Workflow, tasks: list[str]) -> dict[str, Type]:
    """The outputs of those tasks, then the workflow's inputs and variables."""
    declared, sources = {task.name: task for task in workflow.tasks}, {}
    for definition in (program.define(declared[name]) for name in tasks if name in declared):
        for output in definition.outputs:
            held = program.resolve(output.type)
            sources[f"{definition.layers[0].name}.{output.name}"] = list_of(held) if definition.each else held
    return sources | {value.name: program.resolve(value.type) for value in (*workflow.inputs, *workflow.variables)}


def fitting(sources: dict[str, Type], wanted: Type) -> list[str]:
    """Those of the very type come first, and then those that are no worse than `any`."""

    def fits(held: Type) -> bool:
        return ANY in (held, wanted) or (wanted.may_hold(held) and wanted.base in (held.base, "real"))

    return sorted((name for name, held in sources.items() if fits(held)), key=lambda name: sources[name] != wanted)


def words_in(program: Program, workflow: Workflow | None) -> list[str]:
    sources = sources_in(program, workflow, [task.name for task in workflow.tasks]) if workflow else {}
    tasks = [task.name for task in workflow.tasks] if workflow else []
    return [*sources, *tasks, *(f"{name}(" for name in FUNCTIONS), "here", "true", "false", "none"]


def names_in_source(program: Program) -> list[str]:
    """Whatever may be written anywhere: the file's own names first."""
    flows = program.workflows.values()
    own = [one.name for flow in flows for one in (*flow.tasks, *flow.resources)]
    own += [word for flow in flows for word in words_in(program, flow)]
    own += [*program.workflows, *program.tasks, *program.structures, *program.resources, *program.types]
    own += [state for structure in program.structures.values() for state in structure.states]
    return [*own, *(word for word in terminals() if word.isalpha()), *BUILT_IN_TYPES]


def type_names(program: Program) -> list[str]:
    return [*BUILT_IN_TYPES, "list[file]", "list[text]", "list[real]", "list[int]", "list[record]", *program.types]
