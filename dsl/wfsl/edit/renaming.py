"""Renames a thing with every reference to it."""

from collections.abc import Callable, Iterator

from wfsl.edit import layout, planning, scenario_mentions
from wfsl.edit.references import Finder, Reference, statements_of
from wfsl.edit.revision import Revision
from wfsl.edit.scenarios import forebears_of, scenario_named
from wfsl.edit.specs import node_of
from wfsl.edit.words import BadEdit, a_name
from wfsl.model.declarations import Task, Workflow
from wfsl.model.policies import Monitor, Planner
from wfsl.model.program import Definition, Program
from wfsl.model.scenarios import Scenario
from wfsl.model.wards import Ward, steps_in
from wfsl.reading.expressions import identifier
from wfsl.syntax.tree import Node, Statement, Syntax, Token
from wfsl.types import BUILT_IN_TYPES

_PLANNER_LINES = ("remedy", "check")
_OF_TASKS = ("output", "history", "wire", "argument")


def rename_task(revision: Revision, workflow: str, old: str, typed: str) -> str:
    program, flow = revision.program, revision.workflow(workflow)
    new = a_name(typed, {task.name for task in flow.tasks} - {old})
    gates = layout.gate_positions(revision, workflow)
    found: list[Syntax] = [task.at for task in flow.tasks if task.name == old]
    found += [one.name for one in _references(program, flow, old) if one.kind in _OF_TASKS and one.subject == old]
    found += _placements(program, workflow, old)
    is_unique = old not in program.tasks and sum(task.name == old for _, task in _all_tasks(program)) == 1
    for names in (node.tokens("NAME") for node in _in_sections(program, "subject")):
        if list(map(identifier, names)) in ([workflow, old], [old] * is_unique):
            found.append(names[-1])
    _respell(revision, [*found, *scenario_mentions.of_task(program, flow, old)], new)
    if gates:
        layout.place_gates(revision, workflow, gates)
    revision.settle()
    return new


def rename_declaration(revision: Revision, old: str, typed: str) -> str:
    """A workflow or a top-level task."""
    program = revision.program
    new = a_name(typed, {*program.workflows, *program.tasks} - {old})
    found: list[Syntax] = [(program.workflows.get(old) or program.tasks[old]).at]
    found += [task.uses.at for _, task in _all_tasks(program) if task.uses and task.uses.name == old]
    found += [program.layouts[old].at] if old in program.layouts and old in program.workflows else []
    mentions = [one for task in program.all_tasks for branch in task.contingencies for one in branch.without]
    mentions += [one for group in program.site_declarations.values() for offer in group.offers for one in offer.tasks]
    found += [one.at for one in mentions if one.name == old and old in program.tasks]
    for node in _in_sections(program, "subject", "step", "scenario"):
        names = node.tokens("NAME")[node.kind == "scenario" :]
        found += [name for name in names[:1] if identifier(name) == old and not node.token("LIKE")]
    _respell(revision, found, new)
    return new


def rename_value(revision: Revision, workflow: str, old: str, typed: str) -> str:
    """An input or a variable of a workflow."""
    program, flow = revision.program, revision.workflow(workflow)
    values = (*flow.inputs, *flow.variables)
    new = a_name(typed, {value.name for value in values} - {old})
    found: list[Syntax] = [value.at for value in values if value.name == old]
    reads = [one for one in _references(program, flow, old) if one.kind in ("value", "variable") and one.subject == old]
    for task in (read.at.statement.meaning for read in reads if _is_in_properties(read.at)):
        if isinstance(task, Task) and new != old and any(given.name == new for given in program.define(task).inputs):
            raise BadEdit(f"the input `{new}` of `{task.name}` would hide it; choose another name")
    found += [read.name for read in reads]
    found += _arguments(program, old, lambda definition: definition.workflow is flow)
    for node in _in_sections(program, "step"):
        if (arguments := node.node("arguments")) and workflow in map(identifier, node.tokens("NAME")):
            found += [given.first for given in arguments.nodes() if identifier(given.first) == old]
    found += [*scenario_mentions.of_value(program, flow, old), *_facts(program, flow, old)]

    def means_it(ward: Ward) -> bool:
        is_own = any(given.name == old for given in ward.definition.inputs)
        return ward.definition.workflow is flow if is_own else ward.workflow is flow

    _respell(revision, [*found, *planning.mentions(program, old, means_it, _PLANNER_LINES)], new)
    return new


def rename_monitor(revision: Revision, old: str, typed: str) -> str:
    program = revision.program
    new = a_name(typed, program.monitors.keys() - {old})
    reads = [node.first for node in _in_sections(program, "field") if node.nodes()[:1] and node.nodes()[0].text == old]
    alerts = (branch.monitor for task in program.all_tasks for branch in task.contingencies)
    _respell(revision, [program.monitors[old].at, *reads, *(one.at for one in alerts if one and one.name == old)], new)
    return new


def rename_scenario(revision: Revision, old: str, typed: str) -> str:
    program = revision.program
    new = a_name(typed, program.scenarios.keys() - {old})
    likes = [one.like.at for one in program.scenarios.values() if one.like and one.like.name == old]
    _respell(revision, [scenario_named(program, old).at, *likes], new)
    return new


def rename_measure(revision: Revision, scenario: str, old: str, typed: str) -> str:
    """In a scenario and its variants, so that they can still be compared by it."""
    program = revision.program
    base = scenario_named(program, scenario)
    family = [one for one in program.scenarios.values() if one is base or base in forebears_of(program, one)]
    new = a_name(typed, {measure.name for one in family for measure in program.scenario_in_full(one).measures} - {old})
    _respell(revision, [at for one in family for at in scenario_mentions.of_measure(one, old)], new)
    return new


def rename_input(revision: Revision, task: Task, old: str, typed: str) -> str:
    program = revision.program
    new = a_name(typed, {given.name for given in task.inputs} - {old})
    flow = next(flow for flow, one in _all_tasks(program) if one is task)
    found: list[Syntax] = [given.at for given in task.inputs if given.name == old]
    if task.each and task.each.name == old:
        raise BadEdit(f"`{old}` is the item of `for each`; stop repeating the task first")
    own = Finder(program, flow).within(task.at.statement, sees_inputs=True)
    found += [one.name for one in own if one.kind == "value" and one.subject == old]
    found += _arguments(program, old, lambda definition: definition.layers[-1] is task)
    found += _facts(program, task, old)
    found += planning.mentions(program, old, lambda ward: ward.definition.layers[-1] is task, _PLANNER_LINES)
    for step in steps_in(program) if flow is None else ():
        found += [
            given.at
            for given in step.assignments
            if given.name == old and step.target and step.target.name == task.name
        ]
    _respell(revision, found, new)
    return new


def rename_output(revision: Revision, owner: Task | Workflow, old: str, typed: str) -> str:
    program = revision.program
    new = a_name(typed, {output.name for output in owner.outputs} - {old})
    found: list[Syntax] = [output.at for output in owner.outputs if output.name == old]
    for flow in program.workflows.values():
        users = {task.name for task in flow.tasks if _source_of(program.define(task)) is owner}
        for one in (*_references(program, flow, old), *scenario_mentions.reads(program, flow)):
            is_given = one.kind == "argument" and flow is owner and one.name.keyword in ("end", "stop")
            if one.detail and one.part == old and (is_given or (one.kind == "output" and one.subject in users)):
                found.append(one.detail)
    for _, task in _all_tasks(program):
        if _source_of(definition := program.define(task)) is owner:
            found += _own_outputs(task, definition, old)
    found += _facts(program, owner, old)
    found += scenario_mentions.of_output(program, owner, old) if isinstance(owner, Workflow) else ()
    found += planning.mentions(program, old, lambda ward: _source_of(ward.definition) is owner, ("check",))
    _respell(revision, found, new)
    return new


def rename_resource(revision: Revision, workflow: str | None, old: str, typed: str) -> str:
    """With no workflow, one that all share."""
    program = revision.program
    own = revision.workflow(workflow).resources if workflow else tuple(program.resources.values())
    new = a_name(typed, {*program.resources, *(held.name for held in own)} - {old})
    found: list[Syntax] = [held.at for held in own if held.name == old]
    for flow, task in _all_tasks(program):
        if (flow.name if flow and any(held.name == old for held in flow.resources) else None) == workflow:
            found += [claim.at for claim in task.claims if claim.resource == old]
    _respell(revision, [*found, *(scenario_mentions.of_resource(program, old) if workflow is None else ())], new)
    return new


def rename_type(revision: Revision, old: str, typed: str) -> str:
    program = revision.program
    new = a_name(typed, program.types.keys() - {old})
    if new.lower() in BUILT_IN_TYPES:
        raise BadEdit(f"`{new.lower()}` is a built-in type; choose another name")
    tops = (statement.node for tree in program.trees.values() for statement in tree.offsets if statement.node)
    names = (
        node.first for top in tops for _, node in top.walk() if isinstance(node, Node) and node.kind == "type_name"
    )
    _respell(revision, [program.types[old].at, *(name for name in names if identifier(name) == old)], new)
    return new


def rename_structure(revision: Revision, old: str, typed: str) -> str:
    program = revision.program
    new = a_name(typed, {*program.structures, *program.layouts, *program.workflows} - {old})
    found = [task.structure.at for _, task in _all_tasks(program) if task.structure and task.structure.name == old]
    found += [program.layouts[old].at] if old in program.layouts else []
    _respell(revision, [*found, *filter(None, [program.structures[old].at])], new)
    return new


def rename_state(revision: Revision, structure: str, old: str, typed: str) -> str:
    program, shape = revision.program, revision.program.structures[structure]
    placed = {one.node for one in program.layouts[structure].placements} if structure in program.layouts else set()
    new = a_name(typed, {*shape.states, *placed, "emitted"} - {old})
    lines = node_of(shape.at.statement).nodes() if shape.at else []
    found: list[Syntax] = [name for line in lines for name in line.tokens("NAME") if identifier(name) == old]
    found += _placements(program, structure, old)
    if not found:
        raise BadEdit(f"`{old}` is built in; connect it to a state first")
    gates = {}
    for flow in program.workflows.values():
        users = {task.name for task in flow.tasks if program.define(task).structure is shape}
        states = [one for one in _references(program, flow, old) if one.kind in ("wire", "history")]
        if mentions := [one.detail for one in states if one.detail and one.part == old and one.subject in users]:
            found += mentions
            gates[flow.name] = layout.gate_positions(revision, flow.name)
    for _, task in _all_tasks(program):
        for operation in (*task.operations, *task.stand_ins) if program.define(task).structure is shape else ():
            found += [operation.state.at] if operation.state and operation.state.name == old else []
    _respell(revision, found, new)
    for name, positions in gates.items():
        layout.place_gates(revision, name, positions)
    revision.settle()
    return new


def _respell(revision: Revision, found: list[Syntax], new: str) -> None:
    for syntax in dict.fromkeys(found):
        revision.replace(syntax, new)
    revision.settle()


def _references(program: Program, flow: Workflow, word: str) -> Iterator[Reference]:
    return Finder(program, flow).mentioning(word, statements_of(flow))


def _all_tasks(program: Program) -> list[tuple[Workflow | None, Task]]:
    inner: list[tuple[Workflow | None, Task]] = [(f, task) for f in program.workflows.values() for task in f.tasks]
    return inner + [(None, task) for task in program.tasks.values()]


def _source_of(definition: Definition) -> Task | Workflow:
    return definition.workflow or definition.layers[-1]


def _placements(program: Program, name: str, node: str) -> list[Syntax]:
    return [one.at for one in program.layouts[name].placements if one.node == node] if name in program.layouts else []


def _in_sections(program: Program, *kinds: str) -> list[Node]:
    statements: list[Statement] = [
        one.at.statement for one in program.declarations if isinstance(one, Scenario | Planner | Monitor)
    ]
    nodes = [part for top in map(node_of, statements) for part in (top, *(inner for _, inner in top.walk()))]
    return [node for node in nodes if isinstance(node, Node) and node.kind in kinds]


def _arguments(program: Program, name: str, is_user: Callable[[Definition], bool]) -> list[Syntax]:
    """Where the uses of something, and the rules that enable them, give it this input."""
    found: list[Syntax] = []
    for flow, task in _all_tasks(program):
        if is_user(program.define(task)):
            found += [given.at for given in task.arguments if given.name == name]
            targets = [t for rule in flow.rules for t in rule.targets if t.name == task.name] if flow else []
            found += [given.at for target in targets for given in target.arguments if given.name == name]
    return found


def _facts(program: Program, owner: Task | Workflow, name: str) -> list[Syntax]:
    users = (task for task in program.all_tasks if task.facts and _source_of(program.define(task)) is owner)
    return [fact.at for task in users for fact in task.facts if fact.subject == name]


def _own_outputs(task: Task, definition: Definition, name: str) -> Iterator[Token]:
    """Where a task's properties give or read its output. Outside checks and `set`s, an input of that name wins."""
    block = node_of(task.at.statement).node("properties")
    is_hidden = any(given.name == name for given in definition.inputs)
    for part in block.nodes() if block else ():
        is_work = part.kind in ("operation", "stand_in", "in_state")
        for _, node in part.walk():
            if isinstance(node, Node) and node.first.type == "NAME" and identifier(node.first) == name:
                is_read = part.kind in ("check", "set") or (is_work and not is_hidden)
                if (node.kind == "assignment" and is_work) or (node.kind == "name" and is_read):
                    yield node.first


def _is_in_properties(syntax: Syntax) -> bool:
    block = node_of(syntax.statement).node("properties")
    return bool(block and block.start <= syntax.start)
