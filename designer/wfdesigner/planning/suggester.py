"""“Suggest steps”: what is at hand, what is wanted, and the plan that is on preview."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal

import wfexec
from wfdesigner.background import Background
from wfdesigner.document.document import Document, Edit
from wfdesigner.document.draft import Place
from wfdesigner.planning.asking import job_for, trouble_in_words
from wfsl import Program
from wfsl.composing.inserting import insert_plan
from wfsl.composing.recipes import Recipe, spell_facts
from wfsl.composing.writing import Supply
from wfsl.edit.words import BadEdit, unused
from wfsl.model.declarations import Workflow
from wfsl.model.program import constant
from wfsl.types import ANY, list_of


@dataclass(frozen=True, slots=True)
class Item:
    """Something that is at hand or wanted."""

    name: str
    type: str
    facts: str = ""
    supply: Supply | None = None

    def __str__(self) -> str:
        return f"{self.name}: {self.type}" + f" where {self.facts}" * bool(self.facts)


class Suggester(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.workflow: Workflow | None = None  # while it is open
        self.offered: list[Item] = []
        self.have: tuple[Item, ...] = ()
        self.want: tuple[Item, ...] = ()
        self.proposal: wfexec.Proposal | None = None
        self.trouble, self.chosen = "", 0
        self._document, self._planning = document, Background(self)
        self._place: Place | None = None
        document.revised.connect(self.close)
        document.changed.connect(self._close_elsewhere)

    @staticmethod
    def of(document: Document) -> "Suggester":
        """All panels share one."""
        return document.findChild(Suggester) or Suggester(document)

    @property
    def recipes(self) -> list[Recipe]:
        return [self.proposal.best, *self.proposal.runners_up] if self.proposal and self.proposal.best else []

    def open(self) -> None:
        """It begins with the inputs and the selected tasks' results, and the outputs that nothing gives yet."""
        sheet = self._document.sheet
        if sheet is None or (flow := sheet.workflow) is None:
            return
        program, sources = sheet.draft.program, ("start", *self._document.selection)
        self.workflow, self._place, self.offered = flow, sheet.place, _at_hand(program, flow)
        given = {one.name for rule in flow.rules for end in rule.targets if end.is_ending for one in end.arguments}
        lacking = [one for one in flow.outputs if one.type and not one.value and one.name not in given]
        have = tuple(item for item in self.offered if item.supply and item.supply.after in sources)
        self.ask(have, tuple(Item(one.name, str(program.resolve(one.type))) for one in lacking))

    def ask(self, have: tuple[Item, ...], want: tuple[Item, ...]) -> None:
        self.have, self.want, self.proposal, self.trouble = have, want, None, ""
        self._planning.drop()
        if want and (draft := self._document.draft):
            job = job_for(self._document, draft.program, have=list(map(str, have)), want=list(map(str, want)))
            self._planning.ask(job, self._take, lambda error: self._refuse(trouble_in_words(error)))
        else:
            self._document.preview(None)
        self.changed.emit()

    def choose(self, number: int) -> None:
        self.chosen = number
        try:
            self._document.preview(self._edit())
        except BadEdit as refusal:
            self._refuse(str(refusal))
        self.changed.emit()

    def insert(self) -> None:
        if edit := self._edit():
            self._document.revise(edit)

    def close(self) -> None:
        if self.workflow:
            self.workflow = self.proposal = None
            self._planning.drop()
            self._document.preview(None)
            self.changed.emit()

    def _edit(self) -> Edit | None:
        if not (self.workflow and self.proposal and self.recipes):
            return None
        supplies = {item.name: item.supply for item in self.have if item.supply}
        goal, recipe = self.proposal.goal, self.recipes[self.chosen]
        return partial(insert_plan, workflow=self.workflow.name, goal=goal, recipe=recipe, supplies=supplies)

    def _take(self, proposal: "wfexec.Proposal") -> None:
        self.proposal = proposal
        self._refuse(proposal.lack) if proposal.lack else self.choose(0)

    def _refuse(self, trouble: str) -> None:
        self.proposal, self.trouble = None, trouble
        self._document.preview(None)
        self.changed.emit()

    def _close_elsewhere(self) -> None:
        if (sheet := self._document.sheet) is None or sheet.place != self._place:
            self.close()


def _at_hand(program: Program, flow: Workflow) -> list[Item]:
    found = [Item(one.name, str(program.resolve(one.type)), supply=Supply(one.name)) for one in flow.inputs]
    for task in flow.tasks:
        definition = program.define(task)
        for output in definition.outputs:
            held = program.resolve(output.type)
            stated = {fact.name: constant(fact.value) for _, fact in definition.facts if fact.subject == output.name}
            facts = spell_facts({name: value for name, value in stated.items() if value is not None})
            item = Item(output.name, str(list_of(held) if definition.each else held), facts)
            if held != ANY:
                name = unused(output.name, [one.name for one in found])
                found.append(replace(item, name=name, supply=Supply(f"{task.name}.{output.name}", task.name)))
    return found
