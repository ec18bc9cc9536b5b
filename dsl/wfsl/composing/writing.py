"""Spells a plan as ordinary tasks and rules."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from wfsl.composing.recipes import AT_HAND, Goal, PlannedStep, Port, Recipe, Source
from wfsl.edit.specs import HeadSpec, Pair, Pairs, Property, TaskSpec, bracketed
from wfsl.edit.words import name_from, unused
from wfsl.model.program import BUILT_IN_SITES, Program
from wfsl.syntax.formatter import INDENT
from wfsl.syntax.literals import spell_value
from wfsl.values import Values


class Supply(NamedTuple):
    """How a workflow reads something that is at hand, and the task that it must wait for."""

    expression: str
    after: str = "start"


class Spelling:
    def __init__(
        self, program: Program, recipe: Recipe, supplies: Mapping[str, Supply], names: Mapping[str, str]
    ) -> None:
        """`names` are of the steps, by key."""
        self._program, self._recipe, self._supplies, self._names = program, recipe, supplies, names

    def tasks(self) -> list[TaskSpec]:
        return [
            TaskSpec(
                self._names[step.key], uses=step.task, arguments=self._arguments(step.inputs), properties=self._on(step)
            )
            for step in self._recipe.steps
        ]

    def rules(self) -> list[str]:
        targets: dict[str, list[str]] = {}
        for step in self._recipe.steps:
            targets.setdefault(self._trigger(step.inputs.values()), []).append(self._names[step.key])
        return [f"{trigger} enables {', '.join(names)}" for trigger, names in targets.items()]

    def ending(self) -> str:
        outputs = self._recipe.outputs
        return f"{self._trigger(outputs.values())} enables end{bracketed(self._arguments(outputs))}"

    def supplies_used(self) -> list[Supply]:
        sources = (source for step in self._recipe.steps for source in step.inputs.values())
        return [self._supply(source) for source in sources if source.step == AT_HAND]

    def _supply(self, source: Source) -> Supply:
        if source.step == AT_HAND:
            return self._supplies.get(source.output, Supply(source.output))
        name = self._names.get(source.step)  # a kept step's own sources are no part of the plan
        return Supply(f"{name}.{source.output}", name) if name else Supply("none")

    def _arguments(self, sources: Mapping[str, Source]) -> Pairs:
        return tuple(Pair(name, self._supply(source).expression) for name, source in sources.items())

    def _trigger(self, sources: Iterable[Source]) -> str:
        tasks = dict.fromkeys(self._supply(source).after for source in sources)
        return " and ".join(task for task in tasks if task != "start") or "start"

    def _on(self, step: PlannedStep) -> tuple[Property, ...]:
        part = self._program.parts.get(step.task)
        is_implied = step.site in ("", part and part.site) or (step.site in BUILT_IN_SITES and not (part and part.site))
        return () if is_implied else (Property("on", text=step.site),)


def step_names(recipe: Recipe, taken: Iterable[str] = (), keeps_case: bool = False) -> dict[str, str]:
    names, used = dict[str, str](), set(taken)
    for step in recipe.steps:
        name = step.task if keeps_case else name_from(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", step.task))
        names[step.key] = unused(name, used)
        used.add(names[step.key])
    return names


def as_workflow(
    program: Program, name: str, goal: Goal, recipe: Recipe, defaults: Values, keeps_case: bool = False
) -> list[str]:
    """With `keeps_case`, its tasks have the names that a run gives to the steps."""

    def parameter(port: Port, value: str = "") -> Pair:
        return Pair(port.name, value, port.types[0])

    inputs = tuple(parameter(one, spell_value(defaults[one.name]) if one.name in defaults else "") for one in goal.have)
    spelling = Spelling(program, recipe, {}, step_names(recipe, (one.name for one in goal.have), keeps_case))
    tasks = [line for task in spelling.tasks() for line in task.lines()]
    body = [*tasks, *[""] * bool(tasks), *spelling.rules(), spelling.ending()]
    head = HeadSpec(name, "", inputs, tuple(map(parameter, goal.want))).lines()
    return [*head, *(INDENT + line if line else "" for line in body), "}"]
