"""Rows for the properties of one task."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from wfdesigner.forms.desk import Desk
from wfdesigner.forms.rows import Row, row
from wfsl.edit import members
from wfsl.edit.revision import Revision
from wfsl.edit.specs import Pair, Property, TaskSpec, assigned, spliced, value_in
from wfsl.model.declarations import Task
from wfsl.model.program import Definition
from wfsl.model.wards import Ward
from wfsl.types import Type


@dataclass(frozen=True, slots=True)
class Bench:
    """A desk with one task on it."""

    desk: Desk
    task: Task
    spec: TaskSpec
    definition: Definition

    @classmethod
    def of(cls, desk: Desk, task: Task) -> "Bench":
        definition = desk.program.define(task)
        local = [one.name for one in (*definition.inputs, *definition.outputs)] + (
            [task.each.name] if task.each else []
        )
        return cls(replace(desk, before=[task.name], local=local), task, TaskSpec.of(task), definition)

    @property
    def workflow(self) -> str | None:
        return self.desk.workflow.name if self.desk.workflow else None

    @property
    def ward(self) -> Ward:
        return Ward(self.definition, self.desk.workflow)

    @property
    def outer_desk(self) -> Desk:
        """For the values of inputs, which see the item of `for each` and none of the task's own names."""
        return replace(self.desk, local=[self.task.each.name] if self.task.each else [])

    def task_in(self, revision: Revision) -> Task:
        return members.task_named(revision, self.workflow, self.task.name)

    def change(self, change: Callable[[TaskSpec], TaskSpec]) -> None:
        self.desk.revise(lambda revision: members.change_task(revision, self.workflow, self.task.name, change))

    def put(self, old: Property | None, new: Property | None) -> None:
        self.change(lambda spec: spec.swapped(old, new))

    def state_key(self, state: str, *words: str) -> str:
        """How a property of this state is written: that of the working state needs no `in`."""
        structure = self.definition.structure
        is_implied = state == structure.working_state and len(structure.onward(structure.initial)) <= 1
        return "" if is_implied and not self.spec.find(*words, state=state) else state

    def setting(self, word: str, label: str, hint: str = "", units: tuple[str, ...] = (), state: str = "") -> Row:
        old = self.spec.find(word, state=state)

        def commit(value: str) -> None:
            self.put(old, replace(old or Property(word, state=state), value=value) if value else None)

        cell = self.desk.expression(label, old.value if old else "", commit, hint, units)
        return row(label, cell, at=old.at if old else None)

    def per_output(self, word: str, state: str, label: str) -> Iterator[Row]:
        """For `compute` and `gives`: an expression for each output, and for `next` where the state has a choice."""
        old, structure = self.spec.find(word, state=state), self.definition.structure
        items, types = (
            old.items if old else (),
            {o.name: self.desk.program.resolve(o.type) for o in self.definition.outputs},
        )
        if structure.at and len(successors := structure.successors.get(state or structure.working_state, ())) > 1:
            types.setdefault("next", Type("text", choices=successors))

        def output_row(name: str) -> Row:
            def commit(value: str) -> None:
                left = assigned(items, name, value)
                self.put(old, Property(word, items=left, state=state) if left else None)

            cell = self.desk.expression(f"{word} {name}", value_in(items, name), commit, held=types.get(name))
            return row(label.format(name), cell, at=next((item.at for item in items if item.name == name), None))

        return map(output_row, dict.fromkeys([*types, *(item.name for item in items)]))

    def items(self, *words: str) -> Iterator[tuple[str, Pair, Callable[[Pair | None, str], None]]]:
        """Each item of those properties with its word, and the way to replace it or to move it under another word."""

        def putter(old: Property, index: int) -> Callable[[Pair | None, str], None]:
            def put(new: Pair | None, word: str) -> None:
                left = spliced(old.items, index, new if word == old.word else None)
                moved = Property(word, items=(new,)) if new and word != old.word else None
                self.change(
                    lambda spec: spec.swapped(old, replace(old, items=left) if left else None).swapped(None, moved)
                )

            return put

        for old in self.spec.properties:
            if old.word in words:
                yield from ((old.word, item, putter(old, index)) for index, item in enumerate(old.items))
