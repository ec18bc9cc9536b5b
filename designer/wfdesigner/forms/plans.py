"""The forms of a plan: inside a composed task, and as suggested steps."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wfdesigner.document.document import Document
from wfdesigner.document.outlook import Outlook
from wfdesigner.forms.rows import Cell, Form, Group, Row, buttons, caption, choice, detail, note, row
from wfdesigner.planning.forecaster import Forecaster
from wfdesigner.planning.suggester import Item, Suggester
from wfdesigner.widgets import sentence
from wfsl import Program
from wfsl.composing.recipes import PlannedStep, Recipe
from wfsl.edit.specs import spliced
from wfsl.edit.words import name_from, unused
from wfsl.problems import counted

_FACTS = "as in area = north"


def outlook_form(document: Document, outlook: Outlook) -> Form:
    if step := outlook.steps.get(str(document.chosen)):
        return Form("Planned step", [Group("", _step(step))])
    branches = {
        name: (name or "The main plan") + " (in force)" * (name == outlook.in_force) for name in outlook.recipes
    }
    forecaster = document.findChild(Forecaster)
    rows = (
        [row("Branch", choice("Branch", outlook.shown, branches, forecaster.show))] if forecaster and branches else []
    )
    groups = [
        Group("", [*rows, *_verdict(outlook.recipe)]),
        Group("What has happened", [note(sentence(one)) for one in outlook.changes]),
    ]
    return Form("Plan", [group for group in groups if group.rows])


def suggestion_form(suggester: Suggester, program: Program) -> Form:
    recipes = suggester.recipes
    deeds = {"Insert these steps": suggester.insert} if recipes else {}
    if recipes:
        options = {str(at): f"{counted(len(one.steps), 'step')}, cost {one.cost:g}" for at, one in enumerate(recipes)}
        cell = choice("Plan", str(suggester.chosen), options, lambda number: suggester.choose(int(number)))
        answer = [row("Plan", cell), *_verdict(recipes[suggester.chosen])]
    elif not program.parts:
        answer = [note("Steps are chosen among the shared tasks of this file and its imports, and there are none yet.")]
    else:
        answer = [note(sentence(suggester.trouble or ("planning…" if suggester.want else "say what is wanted")))]
    groups = [Group("At hand", _have(suggester)), Group("Wanted", _want(suggester, program))]
    groups.append(Group("Suggestion", [*answer, buttons(deeds | {"Cancel": suggester.close})]))
    return Form("Suggest steps", groups, edits_document=False)


def _step(step: PlannedStep) -> list[Row]:
    if step.is_kept:
        return [row("Task", caption(step.task)), note("It was done or under way when this plan was made.")]
    costs = {"Task cost": step.cost, "Site cost": step.site_cost, "Move cost": step.moving_cost}
    rows = [row("Task", caption(step.task)), row("Site", caption(step.site or "The engine")), note(sentence(step.why))]
    return rows + [row(label, caption(f"{cost:g}")) for label, cost in costs.items() if cost]


def _verdict(recipe: Recipe | None) -> list[Row]:
    if recipe is None:
        return []
    without = f" without {', '.join(recipe.without)}" * bool(recipe.without)
    proof = f"No plan{without} costs less than {recipe.least:g}." + " The time ran out." * (not recipe.is_proven)
    return [note(proof), *(note(sentence(doubt)) for doubt in recipe.doubts)]


def _have(suggester: Suggester) -> list[Row]:
    def put(index: int, item: Item | None) -> None:
        suggester.ask(spliced(suggester.have, index, item), suggester.want)

    rows = []
    for index, item in enumerate(suggester.have):
        rows += [row("", caption(_title(item)), remove=partial(put, index, None)), _facts(item, partial(put, index))]
    taken = {item.name for item in suggester.have}
    others = {item.name: item for item in suggester.offered if item.name not in taken}
    options = {"": "Add an input or a result…"} | {name: _title(item) for name, item in others.items()}
    adding = choice("Add to what is at hand", "", options, lambda name: put(len(taken), others[name]))
    return rows + [row("", adding)] * bool(others) or [note("Nothing, so the plan begins with data sources.")]


def _want(suggester: Suggester, program: Program) -> list[Row]:
    def put(index: int, item: Item | None) -> None:
        suggester.ask(suggester.have, spliced(suggester.want, index, item))

    def add(kind: str) -> None:
        taken = [one.name for one in suggester.want]
        taken += [one.name for one in suggester.workflow.outputs] if suggester.workflow else []
        put(len(suggester.want), Item(unused(name_from(kind, "result"), taken), kind))

    rows = []
    for index, item in enumerate(suggester.want):
        rows += [row("", caption(_title(item)), remove=partial(put, index, None)), _facts(item, partial(put, index))]
    given = (program.resolve(output.type) for part in program.parts.values() for output in part.outputs)
    kinds = sorted({name for held in given for name in held.lineage or (str(held),)} - {"any"})
    return [*rows, row("", choice("Add to what is wanted", "", {"": "Add a type…"} | {k: k for k in kinds}, add))]


def _title(item: Item) -> str:
    return f"{item.supply.expression if item.supply else item.name}: {item.type}"


def _facts(item: Item, put: Callable[[Item], None]) -> Row:
    cell = Cell(
        "line", f"Facts of {item.name}", item.facts, lambda typed: put(replace(item, facts=typed.strip())), _FACTS
    )
    return detail("Where", cell)
