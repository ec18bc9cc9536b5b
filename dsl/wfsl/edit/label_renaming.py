"""Renames what has both a name and a label. Typed words become the label, and the name is derived from them."""

from collections.abc import Iterable
from dataclasses import replace

from wfsl.edit import declarations, renaming, scenarios, states
from wfsl.edit.scenario_lines import MeasureSpec
from wfsl.edit.scenario_specs import ScenarioSpec
from wfsl.edit.specs import ResourceSpec
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import is_words, name_from, parse_label, parse_name, parse_title, title_from, unused
from wfsl.model.declarations import Task


def name_task(transaction: EditTransaction, workflow: str | None, old: str, typed: str) -> str:
    """Renames a task of a workflow, or a top-level task if `workflow` is None. Returns the new name."""
    name = parse_name(typed, fallback="task") if workflow else parse_title(typed, "Task")
    if is_words(typed):
        declarations.change_task(transaction, workflow, old, lambda spec: replace(spec, label=parse_label(typed)))
    if workflow is None:
        return renaming.rename_declaration(transaction, old, name)
    if is_words(typed):  # two cards may well have the same label
        name = unused(name, {task.name for task in transaction.workflow(workflow).tasks} - {old})
    return renaming.rename_task(transaction, workflow, old, name)


def name_workflow(transaction: EditTransaction, old: str, typed: str) -> None:
    name = renaming.rename_declaration(transaction, old, parse_title(typed, "Workflow"))
    if is_words(typed):
        declarations.change_head(transaction, name, lambda head: replace(head, label=parse_label(typed)))


def name_resource(transaction: EditTransaction, workflow: str | None, old: ResourceSpec, typed: str) -> None:
    name = renaming.rename_resource(transaction, workflow, old.name, parse_name(typed, fallback="resource"))
    if is_words(typed):
        declarations.put_resource(transaction, workflow, name, replace(old, name=name, label=parse_label(typed)))


def name_structure(transaction: EditTransaction, old: str, typed: str) -> None:
    name = renaming.rename_structure(transaction, old, parse_title(typed, "Structure"))
    if is_words(typed):
        spec = states.StructureSpec.of(transaction.program.structures[name])
        states.write(transaction, replace(spec, label=parse_label(typed)))


def name_scenario(transaction: EditTransaction, old: str, typed: str) -> None:
    name = renaming.rename_scenario(transaction, old, parse_name(typed, fallback="scenario"))
    if is_words(typed):
        spec = ScenarioSpec.of(transaction.program.scenarios[name])
        scenarios.put_scenario(transaction, replace(spec, label=parse_label(typed)))


def name_measure(transaction: EditTransaction, scenario: str, old: str, typed: str) -> None:
    name = renaming.rename_measure(transaction, scenario, old, parse_name(typed, fallback="measure"))
    if is_words(typed):
        spec = ScenarioSpec.of(transaction.program.scenarios[scenario])
        line = next(line for line in spec.assumptions if isinstance(line, MeasureSpec) and line.name == name)
        scenarios.put_scenario(transaction, spec.swapped(line, replace(line, label=parse_label(typed))))


def names_meant(typed: str, tasks: Iterable[Task], others: Iterable[str] = ()) -> list[str]:
    """Splits a list at its commas, and replaces words by the task or the other name that they stand for."""
    tasks = list(tasks)
    known = {*(task.name for task in tasks), *others}
    by_label = {task.label.casefold(): task.name for task in tasks if task.label}

    def meant(part: str) -> str:
        candidates = (part, by_label.get(part.casefold(), ""), name_from(part), title_from(part, ""))
        return next((name for name in candidates if name in known), part)

    return [meant(part.strip()) for part in typed.split(",") if part.strip()]
