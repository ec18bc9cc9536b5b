"""Gives the parts of a task's form the task, and makes the rows of its properties."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from wfdesigner.forms.context import FormContext
from wfdesigner.forms.rows import DURATIONS, SIZES, FormRow, choice, row
from wfsl.edit import declarations
from wfsl.edit.specs import (
    NamedValueSpec,
    PropertySpec,
    TaskSpec,
    assigned,
    spliced,
    value_in,
)
from wfsl.edit.transaction import EditTransaction
from wfsl.model.declarations import Task
from wfsl.model.policy_scope import PolicyTarget
from wfsl.model.program import Definition
from wfsl.model.task_properties import SETTINGS, TASK_PROPERTIES, Section, ValueKind
from wfsl.types import Type

_UNITS: dict[ValueKind, tuple[str, ...]] = {"duration": DURATIONS, "size": SIZES, "constant size": SIZES}


@dataclass(frozen=True, slots=True, kw_only=True)
class TaskFormContext(FormContext):
    """Adds one task to a form's context. Expressions may use the task's inputs and outputs."""

    task: Task
    spec: TaskSpec
    definition: Definition

    @classmethod
    def of(cls, context: FormContext, task: Task) -> "TaskFormContext":
        definition = context.program.define(task)
        local = [one.name for one in (*definition.inputs, *definition.outputs, task.each) if one]
        return cls(
            context.document,
            context.program,
            context.workflow,
            before=[task.name],
            local=local,
            repeated=task,
            task=task,
            spec=TaskSpec.of(task),
            definition=definition,
        )

    @property
    def workflow_name(self) -> str | None:
        return self.workflow.name if self.workflow else None

    @property
    def policy_target(self) -> PolicyTarget:
        return PolicyTarget(self.definition, self.workflow)

    @property
    def outer_context(self) -> FormContext:
        """Returns the context for the inputs' values, which see the item of `for each` but not the task's names."""
        return replace(self, local=[self.task.each.name] if self.task.each else [])

    def task_in(self, transaction: EditTransaction) -> Task:
        return declarations.task_named(transaction, self.workflow_name, self.task.name)

    def change(self, change: Callable[[TaskSpec], TaskSpec]) -> None:
        self.revise(
            lambda transaction: declarations.change_task(transaction, self.workflow_name, self.task.name, change)
        )

    def put(self, old: PropertySpec | None, new: PropertySpec | None) -> None:
        self.change(lambda spec: spec.swapped(old, new))

    def state_key(self, state: str, *text: str) -> str:
        """Returns the state that a property names after `in`, or nothing if the working state is implied."""
        structure = self.definition.structure
        is_implied = state == structure.working_state and len(structure.onward(structure.initial)) <= 1
        return "" if is_implied and not self.spec.find(*text, state=state) else state

    def section_rows(self, section: Section, own: Mapping[str, list[FormRow]]) -> list[FormRow]:
        """Returns the rows of a section's properties, in the order of the table of properties.

        `own` maps keywords to their rows. It must hold every property that is not a plain setting.
        """
        keywords = [one.keyword for one in TASK_PROPERTIES.values() if one.section == section]
        return [one for word in keywords for one in (own[word] if word in own else [self.plain_row(word)])]

    def has_property_in(self, section: Section) -> bool:
        return any(one.section == section and one.is_given_by(self.task) for one in TASK_PROPERTIES.values())

    def plain_row(self, keyword: str) -> FormRow:
        setting = SETTINGS[keyword]
        if setting.kind != "flag":
            return self.setting(setting.keyword, setting.label, setting.hint, _UNITS.get(setting.kind, ()))
        old = self.spec.find(setting.keyword)

        def commit(answer: str) -> None:
            self.put(old, PropertySpec(setting.keyword) if answer == "Yes" else None)

        field = choice(setting.label, "Yes" if old else "No", {"No": "No", "Yes": setting.hint}, commit)
        return row(setting.label, field, at=old.at if old else None)

    def setting(self, word: str, label: str, hint: str = "", units: tuple[str, ...] = (), state: str = "") -> FormRow:
        old = self.spec.find(word, state=state)

        def commit(value: str) -> None:
            self.put(old, replace(old or PropertySpec(word, state=state), value=value) if value else None)

        field = self.expression(label, old.value if old else "", commit, hint, units)
        return row(label, field, at=old.at if old else None)

    def per_output(self, word: str, state: str, label: str) -> Iterator[FormRow]:
        """Returns a row of `compute` or `gives` for each output, and for `next` where the state has a choice."""
        old = self.spec.find(word, state=state)
        structure = self.definition.structure
        items = old.items if old else ()
        types = {o.name: self.program.resolve(o.type) for o in self.definition.outputs}
        successors = structure.successors.get(state or structure.working_state, ()) if structure.at else ()
        if len(successors) > 1:
            types.setdefault("next", Type("text", choices=successors))

        def output_row(name: str) -> FormRow:
            def commit(value: str) -> None:
                left = assigned(items, name, value)
                self.put(old, PropertySpec(word, items=left, state=state) if left else None)

            field = self.expression(f"{word} {name}", value_in(items, name), commit, value_type=types.get(name))
            return row(label.format(name), field, at=next((item.at for item in items if item.name == name), None))

        return map(output_row, dict.fromkeys([*types, *(item.name for item in items)]))

    def items(self, word: str) -> Iterator[tuple[NamedValueSpec, Callable[[NamedValueSpec | None], None]]]:
        """Yields each item of the properties with this keyword, and a function that replaces or removes it."""

        def put(old: PropertySpec, index: int, new: NamedValueSpec | None) -> None:
            left = spliced(old.items, index, new)
            self.put(old, replace(old, items=left) if left else None)

        for old in self.spec.properties:
            if old.word == word:
                yield from ((item, partial(put, old, index)) for index, item in enumerate(old.items))
