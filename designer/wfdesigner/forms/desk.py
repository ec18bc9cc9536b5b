"""What every form works with: the document, the scope of its expressions, and the fields that recur."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wfdesigner.document.document import Document
from wfdesigner.forms.rows import Cell, Commit, Row, detail, row
from wfsl import Program
from wfsl.diagram.graph import Key
from wfsl.edit import offers, words
from wfsl.edit.revision import Revision
from wfsl.edit.specs import Pair, Pairs, spliced, unquoted
from wfsl.edit.words import BadEdit
from wfsl.model.declarations import Workflow
from wfsl.model.rules import Rule
from wfsl.types import ANY, FILE, PATHS, TEXTS, Type

ChangePairs = Callable[[Callable[[Pairs], Pairs]], object]


@dataclass(frozen=True, slots=True)
class Desk:
    document: Document
    program: Program
    workflow: Workflow | None
    before: Sequence[str] = ()  # the tasks whose predecessors' outputs are offered
    local: Sequence[str] = ()  # more names that expressions may use

    @property
    def folder(self) -> Path:
        return self.program.path.parent

    def revise(self, edit: Callable[[Revision], object], selects: Callable[[], Key] | None = None) -> None:
        def run(revision: Revision) -> list[Key] | None:
            edit(revision)
            return [selects()] if selects else None

        self.document.revise(run)

    def words(self) -> list[str]:
        return [*self.local, *offers.words_in(self.program, self.workflow)]

    def expression(
        self,
        name: str,
        value: str,
        commit: Commit,
        hint: str = "",
        units: tuple[str, ...] = (),
        held: Type | None = None,
    ) -> Cell:
        """With the type that it must have, it offers what fits, and takes plain words for text."""
        cell = Cell("line", name, value, lambda typed: commit(self._read(typed, held)), hint, self.words, units=units)
        if held is None:
            return cell
        browses = held.base if held.base in PATHS else "files" * (held.item == FILE)
        return replace(cell, offers=lambda: self._offers(held), browses=browses, hint=hint or "not set")

    def label(self, value: str, commit: Commit) -> Row:
        cell = Cell(
            "line", "Label", unquoted(value), lambda typed: commit(typed.strip() and words.quoted(typed.strip()))
        )
        return row("Label", replace(cell, hint="What people call it"))

    def parameters(
        self,
        noun: str,
        pairs: Pairs,
        types: Sequence[Type],
        change: ChangePairs,
        rename: Callable[[Revision, str, str], object],
        value_for: Callable[[Type], tuple[str, Type]],
    ) -> list[Row]:
        """A name and a type for each, and under them a value, if `value_for` gives a label along with its type."""

        def rows_of(index: int, pair: Pair, held: Type) -> list[Row]:
            def put(**fields: str) -> None:
                change(lambda now: spliced(now, index, replace(now[index], **fields)))  # type: ignore[arg-type]

            name = Cell("line", f"{noun} name", pair.name, lambda new: self.revise(lambda r: rename(r, pair.name, new)))
            kind = Cell("line", f"{noun} type", pair.type, lambda typed: put(type=words.a_type(typed)), "any")
            kind = replace(kind, offers=lambda: offers.type_names(self.program))
            head = row("", name, kind, remove=lambda: change(lambda now: spliced(now, index, None)))
            label, held = value_for(held)
            if not (label or pair.value):
                return [replace(head, at=pair.at)]
            value = self.expression(f"{pair.name} value", pair.value, lambda text: put(value=text), held=held)
            return [head, detail(label or "Value", value, at=pair.at)]

        return [one for index, found in enumerate(zip(pairs, types, strict=True)) for one in rows_of(index, *found)]

    def sources(self) -> dict[str, Type]:
        if self.workflow is None:
            return {}
        return offers.sources_in(self.program, self.workflow, offers.upstream_of(self.workflow, list(self.before)))

    def _offers(self, held: Type) -> list[str]:
        if held.choices:
            return [words.quoted(one) if isinstance(one, str) else str(one).lower() for one in held.choices]
        return [*offers.fitting(self.sources(), held), *(["true", "false"] if held.base == "bool" else [])]

    def _read(self, typed: str, held: Type | None) -> str:
        typed = typed.strip()
        if not typed or (held or ANY).base not in TEXTS:
            return words.an_expression(typed)
        known = {word.partition(".")[0].rstrip("(") for word in self.words()} | {"signal"}
        first = re.match(r"""[(\[]*(?:(["'])|(\w+)\s*(?:$|[.(\[+]|\?\?|if\b))""", typed)
        return words.an_expression(typed) if first and (first[1] or first[2] in known) else words.quoted(typed)


def given_by_arrows(rules: Sequence[Rule], name: str) -> dict[str, str]:
    targets = (target for rule in rules for target in rule.targets if target.name == name)
    return {given.name: " ".join(given.value.at.text.split()) for target in targets for given in target.arguments}


def with_hints(rows: list[Row], given: dict[str, str]) -> list[Row]:
    """A parameter that an arrow gives a value shows that, while it has none of its own."""

    def hinted(one: Row) -> Row:
        value = given.get(one.cells[0].name.removesuffix(" value")) if one.is_detail else None
        return replace(one, cells=(replace(one.cells[0], hint=f"by arrow: {value}"),)) if value else one

    return list(map(hinted, rows))


def required(text: str) -> str:
    if not text:
        raise BadEdit("this needs a value")
    return text


def with_new(pairs: Pairs, stem: str, type: str = "text", taken: Sequence[str] = ()) -> Pairs:
    return (*pairs, Pair(words.unused(stem, {*taken, *(pair.name for pair in pairs)}), type=type))
