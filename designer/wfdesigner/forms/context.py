"""Gives every form the document, the scope of its expressions, and the fields that recur."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wfdesigner.document.document import Document
from wfdesigner.document.sheet_headings import sheet_headings
from wfdesigner.forms.rows import DURATIONS, Commit, FieldSpec, FormRow, detail, row
from wfsl import Program
from wfsl.diagram.graph import Key
from wfsl.edit import completion, user_input
from wfsl.edit.specs import NamedValueSpec, Pairs, spliced, unquoted
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.typed_durations import format_duration, lacks_unit, parse_duration
from wfsl.edit.user_input import BadEdit
from wfsl.edit.what_ifs import with_numbers
from wfsl.model.declarations import Task, Workflow
from wfsl.model.functions import FUNCTIONS
from wfsl.model.rules import Rule
from wfsl.types import ANY, FILE, PATHS, TEXTS, Type

ChangePairs = Callable[[Callable[[Pairs], Pairs]], object]


@dataclass(frozen=True, slots=True)
class FormContext:
    document: Document
    program: Program
    workflow: Workflow | None
    before: Sequence[str] = ()  # the tasks whose predecessors' outputs are offered
    local: Sequence[str] = ()  # more names that expressions may use
    repeated: Task | None = None  # the task whose `for each` item has fields to offer

    @property
    def folder(self) -> Path:
        return self.program.path.parent

    def revise(self, edit: Callable[[EditTransaction], object], selects: Callable[[], Key] | None = None) -> None:
        def run(transaction: EditTransaction) -> list[Key] | None:
            edit(transaction)
            return [selects()] if selects else None

        self.document.revise(run)

    def completions(self) -> list[str]:
        return [*self.local, *self.item_fields(), *completion.words_in(self.program, self.workflow)]

    def item_fields(self) -> list[str]:
        """Returns the columns of the item's sample sheet, or the fields of its grid, each as `item.field`."""
        if self.repeated is None:
            return []
        return completion.item_fields(self.program, self.workflow, self.repeated, sheet_headings)

    def expression(
        self,
        name: str,
        value: str,
        commit: Commit,
        hint: str = "",
        units: tuple[str, ...] = (),
        value_type: Type | None = None,
    ) -> FieldSpec:
        """Returns a field for an expression. Given its type, it suggests values that fit, and quotes plain text."""

        def put(typed: str) -> None:
            commit(parse_duration(typed, may_vary=False) if units == DURATIONS else self.parse(typed, value_type))

        field = FieldSpec("line", name, with_numbers(self.program, value), put, hint, self.completions, units=units)
        if value_type is None:
            return field
        browses = value_type.base if value_type.base in PATHS else ("files" if value_type.item == FILE else "")
        return replace(
            field, suggestions=lambda: self._suggestions_for(value_type), browses=browses, hint=hint or "not set"
        )

    def random_duration(self, name: str, value: str, commit: Commit, hint: str = "") -> FieldSpec:
        """Returns a field for a time that may vary, which it shows and takes in words such as "5-15 min"."""

        def put(typed: str) -> None:
            commit(parse_duration(typed, names=self.completions()))

        def completions() -> list[str]:
            random = (f"{function}(" for function, signature in FUNCTIONS.items() if signature.is_random)
            return [*(word for word in self.completions() if not word.endswith("(")), *random]

        shown = format_duration(with_numbers(self.program, value))
        return FieldSpec("line", name, shown, put, hint, completions, units=DURATIONS)

    def label(self, value: str, commit: Commit) -> FormRow:
        field = FieldSpec("line", "Label", unquoted(value), lambda typed: commit(user_input.parse_label(typed)))
        return row("Label", replace(field, hint="What people call it"))

    def parameters(
        self,
        noun: str,
        pairs: Pairs,
        types: Sequence[Type],
        change: ChangePairs,
        rename: Callable[[EditTransaction, str, str], object],
        value_for: Callable[[Type], tuple[str, Type]],
    ) -> list[FormRow]:
        """Returns a name field and a type field for each parameter, and a value field if `value_for` labels one."""

        def rows_of(index: int, pair: NamedValueSpec, value_type: Type) -> list[FormRow]:
            def put(**changes: str) -> None:
                change(lambda now: spliced(now, index, replace(now[index], **changes)))  # type: ignore[arg-type]

            name = FieldSpec(
                "line", f"{noun} name", pair.name, lambda new: self.revise(lambda r: rename(r, pair.name, new))
            )
            kind = FieldSpec(
                "line",
                f"{noun} type",
                pair.type,
                lambda typed: put(type=user_input.parse_type(typed, self.program.types)),
                "any",
            )
            kind = replace(kind, suggestions=lambda: completion.type_names(self.program))
            head = row("", name, kind, remove=lambda: change(lambda now: spliced(now, index, None)))
            label, value_type = value_for(value_type)
            if not (label or pair.value):
                return [replace(head, at=pair.at)]
            value = self.expression(
                f"{pair.name} value", pair.value, lambda text: put(value=text), value_type=value_type
            )
            return [head, detail(label or "Value", value, at=pair.at)]

        return [one for index, found in enumerate(zip(pairs, types, strict=True)) for one in rows_of(index, *found)]

    @property
    def outer_names(self) -> set[str]:
        """Returns the names of the params and of the workflow's values, which a new name should not hide."""
        values = (*self.workflow.inputs, *self.workflow.variables) if self.workflow else ()
        return {*self.program.params, *(value.name for value in values)}

    def sources(self) -> dict[str, Type]:
        if self.workflow is None:
            return {}
        return completion.sources_in(
            self.program, self.workflow, completion.upstream_of(self.program, self.workflow, self.before)
        )

    def _suggestions_for(self, value_type: Type) -> list[str]:
        if value_type.choices:
            return [user_input.quoted(one) if isinstance(one, str) else str(one).lower() for one in value_type.choices]
        return [
            *self.item_fields(),
            *completion.fitting(self.sources(), value_type),
            *(["true", "false"] if value_type.base == "bool" else []),
        ]

    def parse(self, typed: str, value_type: Type | None) -> str:
        """Returns the expression for a typed value. Plain words are quoted if the value is to be text."""
        typed = typed.strip()
        if value_type and value_type.base == "duration" and not lacks_unit(typed):
            return parse_duration(typed)
        if (value_type or ANY).base not in TEXTS and (number := re.fullmatch(r"([0-9]+,[0-9]+)( ?%)?", typed)):
            return user_input.parse_decimal(number[1]) + ("%" if number[2] else "")
        if not typed or (value_type or ANY).base not in TEXTS:
            return user_input.parse_expression(typed)
        known = {word.partition(".")[0].rstrip("(") for word in self.completions()} | {"signal"}
        first = re.match(r"""[(\[]*(?:(["'])|(\w+)\s*(?:$|[.(\[+]|\?\?|if\b))""", typed)
        return (
            user_input.parse_expression(typed)
            if first and (first[1] or first[2] in known)
            else user_input.quoted(typed)
        )


def given_by_arrows(rules: Sequence[Rule], name: str) -> dict[str, str]:
    targets = (target for rule in rules for target in rule.targets if target.name == name)
    return {given.name: " ".join(given.value.at.text.split()) for target in targets for given in target.arguments}


def with_hints(rows: list[FormRow], given: dict[str, str]) -> list[FormRow]:
    """Returns the rows, with the value that an arrow gives a parameter as the hint of its empty field."""

    def hinted(one: FormRow) -> FormRow:
        value = given.get(one.fields[0].name.removesuffix(" value")) if one.is_detail else None
        return replace(one, fields=(replace(one.fields[0], hint=f"by arrow: {value}"),)) if value else one

    return list(map(hinted, rows))


def required(text: str) -> str:
    if not text:
        raise BadEdit("this needs a value")
    return text


def with_new(pairs: Pairs, stem: str, type: str = "text", taken: Iterable[str] = ()) -> Pairs:
    return (*pairs, NamedValueSpec(user_input.unused(stem, {*taken, *(pair.name for pair in pairs)}), type=type))
