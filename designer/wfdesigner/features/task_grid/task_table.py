"""Presents the tasks of a file as rows of text, and turns changed cells into one edit of the file."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from wfsl import Program
from wfsl.edit import layout
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.rule_specs import TargetSpec, leaf, plain_rule
from wfsl.edit.specs import Pairs, PropertySpec, TaskSpec, unquoted
from wfsl.edit.staffing import Staffing, needs_of, refuse_needs_met_already, with_needs
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.typed_durations import format_duration, parse_duration
from wfsl.edit.user_input import BadEdit, name_from, parse_label
from wfsl.edit.what_ifs import with_numbers
from wfsl.model.declarations import Task, Workflow
from wfsl.problems import counted, shortened


class Column(IntEnum):
    TASK = 0
    LABEL = 1
    WHO = 2
    HOW_LONG = 3
    HOW_MANY = 4


HEADINGS = ("Task", "Label", "Who", "How long", "How many there are")


class RowChange(NamedTuple):
    row: int | None  # of the table, or None for a new task
    cells: Mapping[Column, str]
    place: str = ""  # where the cells come from, for a refusal


class RefusedCell(BadEdit):
    def __init__(self, message: str, row: int | None, column: Column) -> None:
        super().__init__(message)
        self.row = row
        self.column = column


@dataclass
class TaskRow:
    workflow: Workflow | None
    task: Task
    key: str  # the task's name, after that of its workflow if the file has several
    cells: list[str] = field(default_factory=list)  # they are filled in when first needed

    @cached_property
    def spec(self) -> TaskSpec:
        return TaskSpec.of(self.task)


class TaskTable:
    """Holds a row for each task that the program's own file declares."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._staffing = Staffing(program)
        self.workflows = [one for one in program.workflows.values() if one.at.statement.path == program.path]
        self.rows = [
            TaskRow(workflow, task, f"{workflow.name}.{task.name}" if len(self.workflows) > 1 else task.name)
            for workflow in self.workflows
            for task in workflow.tasks
        ]
        shared = (task for task in program.tasks.values() if task.at.statement.path == program.path)
        self.rows += [TaskRow(None, task, task.name) for task in shared]

    def cells_of(self, index: int) -> list[str]:
        row = self.rows[index]
        if not row.cells:
            needs = needs_of(row.spec)
            times = (with_numbers(self.program, line.value) for line in _times_of(row.spec))
            row.cells = [
                row.key,
                unquoted(row.spec.label),
                self._staffing.format_needs(row.workflow, needs),
                " + ".join(map(format_duration, times)),
                "; ".join(self._staffing.capacity_of(row.workflow, item.name) for item in needs),
            ]
        return row.cells

    def kept_by(self, index: int) -> str:
        """Returns a remark on what a row's task keeps, which its card shows too but the grid does not edit."""
        kept = [claim.resource for claim in self.rows[index].task.claims if claim.verb == "keeps"]
        return f"(keeps {', '.join(kept)})" if kept else ""

    def apply(self, transaction: EditTransaction, changes: Sequence[RowChange], unit: str, home: str | None) -> None:
        """Makes the changes. `unit` is that of times which have none, and new tasks go to the workflow `home`."""
        staffing = Staffing(self.program)
        added = []
        for change in changes:
            row = None if change.row is None else self.rows[change.row]
            workflow = row.workflow if row else self.program.workflows.get(home or "")
            spec = self._changed(change, staffing, unit, workflow)
            if row is None:
                added.append(spec)
            elif spec != row.spec:
                transaction.rewrite(row.task.at.statement, spec.lines())
        staffing.write(transaction)
        transaction.apply()
        if added and home:
            _append(transaction, home, added)

    def remarks_on_old_numbers(self, changes: Sequence[RowChange], after: Program) -> Iterator[str]:
        """Names each resource whose old number was pasted in one row, while another row gave it a new one."""
        staffing = Staffing(after)
        for change in changes:
            typed = change.cells.get(Column.HOW_MANY, "").strip()
            if change.row is None or not typed or typed != self.cells_of(change.row)[Column.HOW_MANY]:
                continue
            row = self.rows[change.row]
            workflow = after.workflows[row.workflow.name] if row.workflow else None
            for item in needs_of(row.spec):
                old = self._staffing.capacity_of(row.workflow, item.name)
                if (new := staffing.capacity_of(workflow, item.name)) != old:
                    yield f"The rows give `{item.name}` both {old} and {new}, and it now has {new}."

    def _changed(self, change: RowChange, staffing: Staffing, unit: str, workflow: Workflow | None) -> TaskSpec:
        """Returns a row's task with the changed cells. A cell that says what it said before changes nothing."""
        row = None if change.row is None else self.rows[change.row]
        before = [""] * len(Column) if change.row is None else self.cells_of(change.row)
        column = Column.LABEL
        try:
            spec = row.spec if row else _new_task(change.cells, workflow)
            for column, text in sorted(change.cells.items()):
                needs = needs_of(spec)
                is_same = text.strip() == before[column].strip()
                if column == Column.HOW_MANY:  # the same number means something new for a new resource
                    is_same = is_same and not (needs and all(staffing.is_new(item.name) for item in needs))
                if column == Column.TASK or is_same:
                    continue
                if column == Column.HOW_MANY:
                    _set_capacities(staffing, workflow, needs, text)
                elif column == Column.LABEL:
                    spec = replace(spec, label=parse_label(text))
                elif column == Column.WHO:
                    spec = with_needs(spec, staffing.parse_needs(workflow, text))
                    if row:
                        refuse_needs_met_already(self.program, row.task, needs_of(spec))
                else:
                    spec = _with_time(spec, self._timed_state(row) if row else "", text, unit, self.program.params)
        except BadEdit as refusal:
            title = before[Column.LABEL] or before[Column.TASK] or change.cells.get(Column.LABEL, "")
            place = change.place or f"row {(change.row or 0) + 1}"
            where = f"{place} (`{shortened(' '.join(title.split()), 40)}`)" if title else place
            raise RefusedCell(f"{where}, {HEADINGS[column]}: {refusal}", change.row, column) from None
        return spec

    def _timed_state(self, row: TaskRow) -> str:
        """Returns the state that `takes` names after `in`, or nothing if the working state is implied."""
        structure = self.program.define(row.task).structure
        state = structure.working_state
        is_implied = len(structure.onward(structure.initial)) <= 1 and not row.spec.find("takes", state=state)
        return "" if is_implied else state


def _new_task(cells: Mapping[Column, str], workflow: Workflow | None) -> TaskSpec:
    words = cells.get(Column.TASK) or cells.get(Column.LABEL)
    if workflow is None:
        raise BadEdit("there are more rows than tasks, and no workflow of this file to add a task to")
    if not words:
        raise BadEdit("there are more rows than tasks, and this one has no label from which to make a task")
    words = words.removeprefix(f"{workflow.name}.")
    name = name_from(words)
    return TaskSpec(name, parse_label(words) if words != name else "")


def _times_of(spec: TaskSpec) -> list[PropertySpec]:
    return [line for line in spec.properties if line.word == "takes"]


def _with_time(spec: TaskSpec, state: str, typed: str, unit: str, params: Iterable[str]) -> TaskSpec:
    if any(line is not spec.find("takes", state=state) for line in _times_of(spec)):
        raise BadEdit("it has a time in another of its states; double-click its card to change them one by one")
    names = {*params, *(pair.name for pair in (*spec.inputs, *spec.arguments))}
    value = parse_duration(typed, unit, names)
    return spec.swapped(spec.find("takes", state=state), PropertySpec("takes", value, state=state) if value else None)


def _set_capacities(staffing: Staffing, workflow: Workflow | None, needs: Pairs, typed: str) -> None:
    """Sets how many there are of each resource that a task needs. An empty cell leaves them as they are."""
    if not typed.strip():
        return
    capacities = re.split(r";" if ";" in typed or len(needs) < 2 else r",", typed)
    if len(capacities) != len(needs):
        raise BadEdit(
            f"the task needs {counted(len(needs), 'resource')}, and this gives {counted(len(capacities), 'number')}"
        )
    for item, capacity in zip(needs, map(str.strip, capacities), strict=True):
        if capacity and capacity != staffing.capacity_of(workflow, item.name):
            staffing.set_capacity(workflow, item.name, capacity)


def _append(transaction: EditTransaction, workflow: str, tasks: list[TaskSpec]) -> None:
    """Adds tasks in a row before the workflow's end. Unless just one plain arrow leads there, they stay unconnected."""
    editor = GraphEditor(transaction, workflow)
    rules = editor.rules_about(["end"])
    names = [editor.add_task(spec) for spec in tasks]
    last = [(index, rule) for index, rule in rules.items() if any(target.name == "end" for target in rule.targets)]
    if len(last) == 1 and last[0][1].is_plain and len(last[0][1].targets) == 1:
        index, rule = last[0]
        ending = rule.targets[0]
        editor.set_rule(index, rule.with_targets(lambda *_: [TargetSpec(names[0])]))
        for source, target in pairwise(names):
            editor.add_rule(plain_rule(leaf(source), TargetSpec(target)))
        editor.add_rule(plain_rule(leaf(names[-1]), ending))
        # The end, and the start of a workflow that was empty, are placed anew with the tasks between them.
        unplaced = {ending.key, *([] if editor.tasks else ["start"])}
        editor.commit()
        layout.place(transaction, workflow, {}, gone=unplaced)
    else:
        editor.commit()
