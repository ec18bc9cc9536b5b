"""Adds, changes and removes a file's declarations, one at a time."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from wfsl.edit import policies
from wfsl.edit.extracting import new_workflow_name
from wfsl.edit.references import resource_references
from wfsl.edit.scenario_pruning import prune_resource, prune_scenarios
from wfsl.edit.specs import (
    CLAIMS,
    HeadSpec,
    NamedValueSpec,
    PropertySpec,
    ResourceSpec,
    TaskSpec,
    TypeSpec,
    claim_groups,
    claims_from,
    commas,
)
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit, quoted, unused
from wfsl.model.declarations import Declared, Task, TypeDeclaration
from wfsl.model.scenarios import Scenario
from wfsl.problems import listing
from wfsl.syntax.formatter import INDENT
from wfsl.syntax.tree import Statement, SyntaxNode


def blank_text(name: str) -> str:
    return "\n".join([*_blank_workflow(name), ""])


def add_workflow(transaction: EditTransaction, label: str) -> str:
    name = new_workflow_name(transaction.program, label)
    transaction.add_declaration(_blank_workflow(name))
    transaction.apply()
    return name


def add_shared_task(transaction: EditTransaction) -> str:
    name = new_workflow_name(transaction.program, "Step")
    transaction.add_declaration(TaskSpec(name).lines())
    return name


def remove_shared_task(transaction: EditTransaction, name: str) -> None:
    """Removes a top-level task and its planner. Tasks that use it stay, and get an error."""
    if policies.own_planner(transaction.program, [name]):
        transaction.warnings.append(f"the remedies and checks in the planner for `{name}` are gone too")
    policies.put_planner(transaction, [name], ())
    _put(transaction, transaction.apply().tasks.values(), name, None)


def task_named(transaction: EditTransaction, workflow: str | None, name: str) -> Task:
    """Returns a task of a workflow, or a top-level task if `workflow` is None."""
    if task := transaction.workflow(workflow).task(name) if workflow else transaction.program.tasks.get(name):
        return task
    raise BadEdit(f"there is no task named `{name}`")


def change_task(
    transaction: EditTransaction, workflow: str | None, name: str, change: Callable[[TaskSpec], TaskSpec]
) -> None:
    task = task_named(transaction, workflow, name)
    transaction.rewrite(task.at.statement, change(TaskSpec.of(task)).lines())
    transaction.apply()


def change_head(transaction: EditTransaction, workflow: str, change: Callable[[HeadSpec], HeadSpec]) -> None:
    before = transaction.program
    flow = transaction.workflow(workflow)
    transaction.rewrite(flow.at.statement, change(HeadSpec.of(flow)).lines())
    prune_scenarios(transaction, before)


def add_variable(transaction: EditTransaction, workflow: str) -> None:
    flow = transaction.workflow(workflow)
    taken = {value.name for value in (*transaction.program.run_inputs(flow), *flow.variables)}
    variable = NamedValueSpec(unused("total", taken), "0", "int")
    transaction.add_member(transaction.block_of(flow), "variable", [f"var {variable}"])


def add_resource(transaction: EditTransaction, workflow: str | None, spec: ResourceSpec) -> str:
    """Adds a resource to a workflow, or to the top level if `workflow` is None. Returns its name."""
    own = transaction.workflow(workflow).resources if workflow else ()
    spec = replace(spec, name=unused(spec.name, {*transaction.program.resources, *(resource.name for resource in own)}))
    if workflow:
        transaction.add_member(transaction.block_of(transaction.workflow(workflow)), "resource", spec.lines())
    else:
        transaction.add_declaration(spec.lines())
    transaction.apply()
    return spec.name


def add_type(transaction: EditTransaction) -> None:
    transaction.add_declaration(TypeSpec(unused("Kind", transaction.program.types)).lines())


def put_type(transaction: EditTransaction, name: str, new: TypeSpec | None) -> None:
    before = transaction.program
    _put(transaction, before.types.values(), name, new.lines() if new else None)
    if new and new.choices and name in before.types:
        _warn_of_values_left_behind(transaction, before.types[name])


def put_variable(transaction: EditTransaction, workflow: str, name: str, new: NamedValueSpec | None) -> None:
    before = transaction.program
    _put(transaction, transaction.workflow(workflow).variables, name, [f"var {new}"] if new else None)
    prune_scenarios(transaction, before)


def put_resource(transaction: EditTransaction, workflow: str | None, name: str, new: ResourceSpec | None) -> None:
    if new is None:
        _forget_resource(transaction, workflow, name)
    before = transaction.program
    known = transaction.workflow(workflow).resources if workflow else before.resources.values()
    _put(transaction, known, name, new.lines() if new else None)
    if new is None:
        prune_scenarios(transaction, before)


def add_import(transaction: EditTransaction, path: Path) -> None:
    here = transaction.program.path.parent
    path = path.resolve()
    if path not in transaction.program.trees:
        written = Path(os.path.relpath(path, here) if path.drive == here.drive else path).as_posix()
        transaction.add_import(f"import {quoted(written)}")
        transaction.apply()


def _warn_of_values_left_behind(transaction: EditTransaction, old: TypeDeclaration) -> None:
    """Warns of texts that a type no longer allows and the file still has, since a comparison with one never holds."""
    program = transaction.apply()
    if (new := program.types.get(old.name)) is None:
        return
    dropped = {one.text for one in _texts_in(old.at.statement)} - {one.text for one in _texts_in(new.at.statement)}
    left = [one for statement in transaction.tree.offsets for one in _texts_in(statement) if one.text in dropped]
    for text in sorted({one.text for one in left}):
        lines = sorted({program.locate(one).line for one in left if one.text == text})
        where = f"line{'s' if len(lines) > 1 else ''} {commas(map(str, lines))}"
        transaction.warnings.append(f"`{old.name}` no longer allows {text}, which is still written in {where}")


def _texts_in(statement: Statement) -> list[SyntaxNode]:
    parts = statement.node.walk() if statement.node else ()
    return [part for _, part in parts if isinstance(part, SyntaxNode) and part.kind == "string"]


def _forget_resource(transaction: EditTransaction, workflow: str | None, name: str) -> None:
    """Takes a resource out of scenarios, and out of the claims that have an alternative to it.

    A task that has no alternative keeps its claim, and gets an error, since only its author knows who does it now.
    """
    if workflow is None:
        prune_resource(transaction, name)
    tasks = {}
    for reference in resource_references(transaction.apply(), workflow, name):
        statement = reference.at.statement
        if reference.at.kind == "call" and not isinstance(statement.meaning, Scenario):
            line = transaction.program.locate(reference.at).line
            raise BadEdit(f"`{reference.at.text}` in line {line} still reads `{name}`; change that first")
        if isinstance(statement.meaning, Task):
            tasks[statement] = TaskSpec.of(statement.meaning)
    changed = []
    for statement, spec in tasks.items():
        properties = tuple(_without_alternative(line, name) for line in spec.properties)
        if properties != spec.properties:
            transaction.rewrite(statement, replace(spec, properties=properties).lines())
            changed.append(spec.name)
    if changed:
        transaction.warnings.append(f"`{name}` is no longer an alternative for {listing(changed)}")
    transaction.apply()


def _without_alternative(line: PropertySpec, resource: str) -> PropertySpec:
    if line.word not in CLAIMS:
        return line
    groups = ([claim for claim in group if claim.name != resource] or group for group in claim_groups(line.items))
    return replace(line, items=claims_from(groups))


def _put(transaction: EditTransaction, known: Iterable[Declared], name: str, lines: list[str] | None) -> None:
    """Rewrites the first declaration of this name, or removes it if there are no lines."""
    statement = next((declared.at.statement for declared in known if declared.name == name), None)
    if statement and lines:
        transaction.rewrite(statement, lines)
    elif statement:
        transaction.remove(statement)


def _blank_workflow(name: str) -> list[str]:
    return [f"workflow {name} {{", f"{INDENT}start enables end", "}"]
