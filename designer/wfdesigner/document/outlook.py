"""A plan, as it is drawn inside a composed task."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from wfsl import Program
from wfsl.composing.recipes import Goal, PlannedStep, Recipe
from wfsl.composing.writing import as_workflow, step_names
from wfsl.diagram import lettering
from wfsl.diagram.graph import CARD_TEXT_WIDTH, Diagram
from wfsl.model.declarations import Workflow
from wfsl.reading.files import read_program

_NO_STEPS = Recipe((), {}, 0, 0)


@dataclass(frozen=True)
class Outlook:
    caption: str = "Planning…"
    recipes: dict[str, Recipe | str] = field(default_factory=dict)  # by branch; or why one has no plan
    shown: str = ""
    in_force: str | None = None  # in a run
    changes: tuple[str, ...] = ()

    @property
    def recipe(self) -> Recipe | None:
        found = self.recipes.get(self.shown)
        return found if isinstance(found, Recipe) else None

    @cached_property
    def steps(self) -> dict[str, PlannedStep]:
        """By node."""
        recipe = self.recipe or _NO_STEPS
        return dict(zip(step_names(recipe, keeps_case=True).values(), recipe.steps, strict=True))

    @cached_property
    def workflow(self) -> Workflow:
        """It is part of no file, and its tasks use the program's."""
        lines = as_workflow(Program(Path(), {}, ()), "_", Goal((), ()), self.recipe or _NO_STEPS, {}, keeps_case=True)
        flow = read_program(Path("plan"), lambda _: "\n".join(lines)).main
        assert flow
        return flow

    def annotate(self, diagram: Diagram) -> None:
        """Each card tells where its step runs."""
        for key, step in self.steps.items():
            words = "kept from before" if step.is_kept else f"on {step.site}" if step.site else "in the engine"
            detail = lettering.shorten(words, lettering.SMALL_SIZE, CARD_TEXT_WIDTH)
            diagram.nodes[key] = diagram.nodes[key]._replace(detail=detail)
