"""Renames tasks, values, types and the like, with every reference to them. Each function returns the new name."""

from collections.abc import Callable, Iterator

from wfsl.diagram.workflows import saved_positions
from wfsl.edit import layout, scenario_mentions
from wfsl.edit.name_keeping import rename_everywhere
from wfsl.edit.references import Reference, ReferenceFinder, resource_references, statements_of
from wfsl.edit.scenarios import ancestors_of, scenario_named
from wfsl.edit.specs import node_of
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit, parse_name
from wfsl.loader.expressions import identifier
from wfsl.model.declarations import Task, Workflow
from wfsl.model.policies import Monitor, Planner
from wfsl.model.policy_scope import targets_of
from wfsl.model.program import Definition, Program
from wfsl.model.scenarios import Scenario
from wfsl.model.structures import Structure
from wfsl.syntax.tree import Statement, Syntax, SyntaxNode, SyntaxToken
from wfsl.types import BUILT_IN_TYPES

_OF_TASKS = ("output", "history", "arrow", "argument")


def rename_task(transaction: EditTransaction, workflow: str, old: str, typed: str) -> str:
    program = transaction.program
    flow = transaction.workflow(workflow)
    new = parse_name(typed, {task.name for task in flow.tasks} - {old})
    namesakes = (one for planner in program.planners.get(new, ()) for one in planner.subjects if str(one) == new)
    covered = [target.title for subject in namesakes for target in targets_of(program, subject)]
    if covered and f"{workflow}.{old}" not in covered:
        raise BadEdit(f"the planner for `{new}` would then apply to this task too; choose another name")
    gates = layout.gate_positions(transaction, workflow)
    found: list[Syntax] = [task.at for task in flow.tasks if task.name == old]
    found += [
        reference.name
        for reference in _references(program, flow, old)
        if reference.kind in _OF_TASKS and reference.subject == old
    ]
    found += _layout_mentions(program, workflow, old)
    is_unique = old not in program.tasks and sum(task.name == old for _, task in _all_tasks(program)) == 1
    for names in (node.tokens("NAME") for node in _nodes_in_scenarios_and_policies(program, "subject")):
        if list(map(identifier, names)) in ([workflow, old], ([old] if is_unique else [])):
            found.append(names[-1])
        elif list(map(identifier, names)) == [old] and new != old:
            transaction.warnings.append(f"the planner for `{old}` keeps that name, since other tasks have it too")
    if new != old and scenario_mentions.is_timed_with_namesakes(program, flow, old):
        transaction.warnings.append(
            f"the measures and targets that time `{old}` now count only the other tasks of that name"
        )
    rename_everywhere(transaction, [*found, *scenario_mentions.of_task(program, flow, old)], new)
    if gates:
        layout.place_gates(transaction, workflow, gates)
    transaction.apply()
    return new


def rename_declaration(transaction: EditTransaction, old: str, typed: str) -> str:
    """Renames a workflow or a top-level task."""
    program = transaction.program
    new = parse_name(typed, {*program.workflows, *program.tasks} - {old})
    found: list[Syntax] = [(program.workflows.get(old) or program.tasks[old]).at]
    found += [task.uses.at for _, task in _all_tasks(program) if task.uses and task.uses.name == old]
    found += [program.layouts[old].at] if old in program.layouts and old in program.workflows else []
    mentions = [mention for task in program.all_tasks for branch in task.contingencies for mention in branch.without]
    mentions += [
        mention for group in program.site_declarations.values() for offer in group.offers for mention in offer.tasks
    ]
    found += [mention.at for mention in mentions if mention.name == old and old in program.tasks]
    found += _declaration_in_scenarios_and_policies(program, old)
    rename_everywhere(transaction, found, new)
    return new


def rename_value(transaction: EditTransaction, workflow: str, old: str, typed: str) -> str:
    """Renames an input or a variable of a workflow."""
    program = transaction.program
    flow = transaction.workflow(workflow)
    values = (*flow.inputs, *flow.variables)
    new = parse_name(typed, {*(value.name for value in values), *program.params} - {old})
    found: list[Syntax] = [value.at for value in values if value.name == old]
    found += _arguments(program, old, lambda definition: definition.workflow is flow)
    for node in _nodes_in_scenarios_and_policies(program, "step"):
        if (arguments := node.node("arguments")) and workflow in map(identifier, node.tokens("NAME")):
            found += [given.first for given in arguments.nodes() if identifier(given.first) == old]
    found += [*scenario_mentions.of_value(program, flow, old), *_facts(program, flow, old)]
    rename_everywhere(transaction, found, new)
    return new


def rename_monitor(transaction: EditTransaction, old: str, typed: str) -> str:
    program = transaction.program
    new = parse_name(typed, program.monitors.keys() - {old})
    reads = [
        node.first
        for node in _nodes_in_scenarios_and_policies(program, "field")
        if node.nodes()[:1] and node.nodes()[0].text == old
    ]
    alerts = (branch.monitor for task in program.all_tasks for branch in task.contingencies)
    rename_everywhere(
        transaction,
        [program.monitors[old].at, *reads, *(mention.at for mention in alerts if mention and mention.name == old)],
        new,
    )
    return new


def rename_scenario(transaction: EditTransaction, old: str, typed: str) -> str:
    program = transaction.program
    new = parse_name(typed, program.scenarios.keys() - {old})
    likes = [variant.like.at for variant in program.scenarios.values() if variant.like and variant.like.name == old]
    rename_everywhere(transaction, [scenario_named(program, old).at, *likes], new)
    return new


def rename_measure(transaction: EditTransaction, scenario: str, old: str, typed: str) -> str:
    """Renames a measure in a scenario and in its variants, so that they can still be compared by it."""
    program = transaction.program
    base = scenario_named(program, scenario)
    family = [
        variant for variant in program.scenarios.values() if variant is base or base in ancestors_of(program, variant)
    ]
    new = parse_name(
        typed, {measure.name for variant in family for measure in program.scenario_in_full(variant).measures} - {old}
    )
    rename_everywhere(transaction, [at for variant in family for at in scenario_mentions.of_measure(variant, old)], new)
    return new


def rename_input(transaction: EditTransaction, task: Task, old: str, typed: str) -> str:
    program = transaction.program
    new = parse_name(typed, {given.name for given in task.inputs} - {old})
    found: list[Syntax] = [given.at for given in task.inputs if given.name == old]
    if task.each and task.each.name == old:
        raise BadEdit(f"`{old}` is the item of `for each`; stop repeating the task first")
    found += _arguments(program, old, lambda definition: definition.layers[-1] is task)
    found += _facts(program, task, old)
    rename_everywhere(transaction, found, new)
    return new


def rename_item(transaction: EditTransaction, task: Task, typed: str) -> str:
    """Renames the item of a task's `for each`. Under the name of an input that has no value, it feeds that."""
    assert task.each
    given = {one.name for one in task.inputs if one.value} | {one.name for one in task.arguments}
    new = parse_name(typed, given - {task.each.name})
    rename_everywhere(transaction, [task.each.at], new)
    return new


def rename_output(transaction: EditTransaction, owner: Task | Workflow, old: str, typed: str) -> str:
    program = transaction.program
    new = parse_name(typed, {output.name for output in owner.outputs} - {old})
    found: list[Syntax] = [output.at for output in owner.outputs if output.name == old]
    for flow in program.workflows.values():
        users = {task.name for task in flow.tasks if program.define(task).source is owner}
        for reference in (*_references(program, flow, old), *scenario_mentions.reads(program, flow)):
            is_given = reference.kind == "argument" and flow is owner and reference.name.keyword in ("end", "stop")
            if (
                reference.detail
                and reference.part == old
                and (is_given or (reference.kind == "output" and reference.subject in users))
            ):
                found.append(reference.detail)
    found += _facts(program, owner, old)
    found += scenario_mentions.of_output(program, owner, old) if isinstance(owner, Workflow) else ()
    rename_everywhere(transaction, found, new)
    return new


def rename_resource(transaction: EditTransaction, workflow: str | None, old: str, typed: str) -> str:
    """Renames a resource of a workflow, or a top-level resource if `workflow` is None."""
    program = transaction.program
    own = transaction.workflow(workflow).resources if workflow else tuple(program.resources.values())
    new = parse_name(typed, {*program.resources, *(resource.name for resource in own)} - {old})
    found: list[Syntax] = [resource.at for resource in own if resource.name == old]
    found += [reference.name for reference in resource_references(program, workflow, old)]
    for drawn in program.layouts.values():
        flow = program.workflows.get(drawn.name)
        if (flow.name if flow and any(resource.name == old for resource in flow.resources) else None) == workflow:
            found += [lane.at for line in drawn.lines_of("lanes") for lane in line.names if lane.name == old]
    rename_everywhere(
        transaction, [*found, *(scenario_mentions.of_resource(program, old) if workflow is None else ())], new
    )
    return new


def rename_type(transaction: EditTransaction, old: str, typed: str) -> str:
    program = transaction.program
    new = parse_name(typed, program.types.keys() - {old})
    if new.lower() in BUILT_IN_TYPES:
        raise BadEdit(f"`{new.lower()}` is a built-in type; choose another name")
    tops = (statement.node for tree in program.trees.values() for statement in tree.offsets if statement.node)
    names = (
        node.first
        for top in tops
        for _, node in top.walk()
        if isinstance(node, SyntaxNode) and node.kind == "type_name"
    )
    rename_everywhere(transaction, [program.types[old].at, *(name for name in names if identifier(name) == old)], new)
    return new


def rename_structure(transaction: EditTransaction, old: str, typed: str) -> str:
    program = transaction.program
    new = parse_name(typed, {*program.structures, *program.layouts, *program.workflows} - {old})
    found = [task.structure.at for _, task in _all_tasks(program) if task.structure and task.structure.name == old]
    found += [program.layouts[old].at] if old in program.layouts else []
    rename_everywhere(transaction, [*found, *filter(None, [program.structures[old].at])], new)
    return new


def rename_state(transaction: EditTransaction, structure: str, old: str, typed: str) -> str:
    program = transaction.program
    declared = transaction.program.structures[structure]
    new = parse_name(typed, {*declared.states, *saved_positions(program, structure), "emitted"} - {old})
    lines = node_of(declared.at.statement).nodes() if declared.at else []
    found: list[Syntax] = [name for line in lines for name in line.tokens("NAME") if identifier(name) == old]
    found += _layout_mentions(program, structure, old)
    if not found:
        raise BadEdit(f"`{old}` is built in; connect it to a state first")
    gates = {}
    for flow in program.workflows.values():
        if mentions := _state_in_rules(program, flow, declared, old):
            found += mentions
            gates[flow.name] = layout.gate_positions(transaction, flow.name)
    users = [task for _, task in _all_tasks(program) if program.define(task).structure is declared]
    states = [operation.state for task in users for operation in (*task.operations, *task.stand_ins)]
    found += [state.at for state in states if state and state.name == old]
    for flow in program.workflows.values():
        pauses = program.layouts[flow.name].lines_of("pause") if flow.name in program.layouts else ()
        own = {task.name for task in flow.tasks if task in users}
        found += [
            node_of(line.at.statement).tokens("NAME")[0] for line in pauses if line.keys[0] in own and line.text == old
        ]
    rename_everywhere(transaction, found, new)
    for name, positions in gates.items():
        layout.place_gates(transaction, name, positions)
    transaction.apply()
    return new


def _declaration_in_scenarios_and_policies(program: Program, name: str) -> Iterator[SyntaxToken]:
    for node in _nodes_in_scenarios_and_policies(program, "subject", "step", "scenario"):
        names = node.tokens("NAME")[1:] if node.kind == "scenario" else node.tokens("NAME")
        if names and identifier(names[0]) == name and not node.token("LIKE"):
            yield names[0]


def _state_in_rules(program: Program, flow: Workflow, structure: Structure, state: str) -> list[SyntaxToken]:
    """Returns where a workflow's rules and `runs` calls name this state of a structure."""
    users = {task.name for task in flow.tasks if program.define(task).structure is structure}
    references = [found for found in _references(program, flow, state) if found.kind in ("arrow", "history")]
    return [found.detail for found in references if found.detail and found.part == state and found.subject in users]


def _references(program: Program, flow: Workflow, word: str) -> Iterator[Reference]:
    return ReferenceFinder(program, flow).mentioning(word, statements_of(flow))


def _all_tasks(program: Program) -> list[tuple[Workflow | None, Task]]:
    inner: list[tuple[Workflow | None, Task]] = [(f, task) for f in program.workflows.values() for task in f.tasks]
    return inner + [(None, task) for task in program.tasks.values()]


def _layout_mentions(program: Program, name: str, node: str) -> list[Syntax]:
    if (found := program.layouts.get(name)) is None:
        return []
    mentions = (mention for line in found.annotations if line.kind != "lanes" for mention in line.names)
    positions = [position.at for position in found.placements if position.node == node]
    return positions + [mention.at for mention in mentions if mention.name == node]


def _nodes_in_scenarios_and_policies(program: Program, *kinds: str) -> list[SyntaxNode]:
    statements: list[Statement] = [
        declaration.at.statement
        for declaration in program.declarations
        if isinstance(declaration, Scenario | Planner | Monitor)
    ]
    nodes = [part for top in map(node_of, statements) for part in (top, *(inner for _, inner in top.walk()))]
    return [node for node in nodes if isinstance(node, SyntaxNode) and node.kind in kinds]


def _arguments(program: Program, name: str, is_user: Callable[[Definition], bool]) -> list[Syntax]:
    """Returns where the tasks that pass `is_user`, and the rules that enable them, give this input a value."""
    found: list[Syntax] = []
    for flow, task in _all_tasks(program):
        if is_user(program.define(task)):
            found += [given.at for given in task.arguments if given.name == name]
            targets = [t for rule in flow.rules for t in rule.targets if t.name == task.name] if flow else []
            found += [given.at for target in targets for given in target.arguments if given.name == name]
    return found


def _facts(program: Program, owner: Task | Workflow, name: str) -> list[Syntax]:
    users = (task for task in program.all_tasks if task.facts and program.define(task).source is owner)
    return [fact.at for task in users for fact in task.facts if fact.subject == name]
