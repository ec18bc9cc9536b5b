"""Adds, changes and removes a file's declarations, one at a time."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from wfsl.diagram.geometry import Point
from wfsl.edit import layout, planning
from wfsl.edit.extracting import new_workflow_name
from wfsl.edit.revision import Revision
from wfsl.edit.scenario_pruning import forget_lost, forget_resource
from wfsl.edit.specs import HeadSpec, Pair, ResourceSpec, TaskSpec, TypeSpec
from wfsl.edit.words import BadEdit, quoted, unused
from wfsl.model.declarations import Declared, Task
from wfsl.syntax.formatter import INDENT

START, END = Point(80, 200), Point(680, 200)


def blank_text(name: str) -> str:
    positions = [f"{INDENT}{key} at {x}, {y}" for key, (x, y) in (("start", START), ("end", END))]
    return "\n".join([*_blank_workflow(name), "", f"layout {name} {{", *positions, "}", ""])


def add_workflow(revision: Revision, label: str) -> str:
    name = new_workflow_name(revision.program, label)
    revision.add_declaration(_blank_workflow(name))
    revision.settle()
    layout.place(revision, name, {"start": START, "end": END})
    revision.settle()
    return name


def add_shared_task(revision: Revision) -> str:
    name = new_workflow_name(revision.program, "Step")
    revision.add_declaration(TaskSpec(name).lines())
    return name


def remove_shared_task(revision: Revision, name: str) -> None:
    """Its planner goes with it. What uses it gets an error."""
    planning.put_planner(revision, [name], ())
    _put(revision, revision.settle().tasks.values(), name, None)


def task_named(revision: Revision, workflow: str | None, name: str) -> Task:
    """With no workflow, a top-level task."""
    if task := revision.workflow(workflow).task(name) if workflow else revision.program.tasks.get(name):
        return task
    raise BadEdit(f"there is no task named `{name}`")


def change_task(revision: Revision, workflow: str | None, name: str, change: Callable[[TaskSpec], TaskSpec]) -> None:
    task = task_named(revision, workflow, name)
    revision.rewrite(task.at.statement, change(TaskSpec.of(task)).lines())
    revision.settle()


def change_head(revision: Revision, workflow: str, change: Callable[[HeadSpec], HeadSpec]) -> None:
    before, flow = revision.program, revision.workflow(workflow)
    revision.rewrite(flow.at.statement, change(HeadSpec.of(flow)).lines())
    forget_lost(revision, before)


def add_variable(revision: Revision, workflow: str) -> None:
    flow = revision.workflow(workflow)
    variable = Pair(unused("total", {value.name for value in (*flow.inputs, *flow.variables)}), "0", "int")
    revision.add_member(revision.block_of(flow), "variable", [f"var {variable}"])


def add_resource(revision: Revision, workflow: str | None, spec: ResourceSpec) -> str:
    """With no workflow, one that all share."""
    own = revision.workflow(workflow).resources if workflow else ()
    spec = replace(spec, name=unused(spec.name, {*revision.program.resources, *(held.name for held in own)}))
    if workflow:
        revision.add_member(revision.block_of(revision.workflow(workflow)), "resource", spec.lines())
    else:
        revision.add_declaration(spec.lines())
    revision.settle()
    return spec.name


def add_type(revision: Revision) -> None:
    revision.add_declaration(TypeSpec(unused("Kind", revision.program.types)).lines())


def put_type(revision: Revision, name: str, new: TypeSpec | None) -> None:
    _put(revision, revision.program.types.values(), name, new.lines() if new else None)


def put_variable(revision: Revision, workflow: str, name: str, new: Pair | None) -> None:
    before = revision.program
    _put(revision, revision.workflow(workflow).variables, name, [f"var {new}"] if new else None)
    forget_lost(revision, before)


def put_resource(revision: Revision, workflow: str | None, name: str, new: ResourceSpec | None) -> None:
    if new is None and workflow is None:
        forget_resource(revision, name)
    known = revision.workflow(workflow).resources if workflow else revision.program.resources.values()
    _put(revision, known, name, new.lines() if new else None)


def add_import(revision: Revision, path: Path) -> None:
    here, path = revision.program.path.parent, path.resolve()
    if path not in revision.program.trees:
        written = Path(os.path.relpath(path, here) if path.drive == here.drive else path).as_posix()
        revision.add_import(f"import {quoted(written)}")
        revision.settle()


def _put(revision: Revision, known: Iterable[Declared], name: str, lines: list[str] | None) -> None:
    for statement in [one.at.statement for one in known if one.name == name][:1]:
        revision.rewrite(statement, lines) if lines else revision.remove(statement)


def _blank_workflow(name: str) -> list[str]:
    return [f"workflow {name} {{", f"{INDENT}start enables end", "}"]
