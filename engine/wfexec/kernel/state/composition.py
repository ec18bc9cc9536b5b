"""The state of composed tasks."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wfexec.kernel.messages import MAIN
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.kernel.state.activations import Activation
    from wfsl.composing.recipes import Goal, PlannedStep, Recipe


@dataclass(eq=False, slots=True)
class PlanStepState:
    """A step of a plan, as it is being carried out."""

    step: PlannedStep
    branch: str
    without: tuple[str, ...]
    site: str  # as planned, and then that of its latest attempt
    outputs: Values | None = None  # once it has succeeded
    activation: int = 0
    is_reused: bool = False
    gives_way: bool = False  # its planner has said `replan`


@dataclass(eq=False, slots=True)
class Composition:
    """What a composed task has planned and achieved. It outlasts the instances in which its steps run."""

    goal: Goal
    inputs: Values
    recipes: dict[str, Recipe] = field(default_factory=dict)  # by branch
    branch: str = MAIN  # in force
    fired: tuple[str, ...] = ()
    hopeless: tuple[str, ...] = ()  # the branches that have no plan
    without: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()  # the places among those that were left out for a fault, and may be tried again
    results: dict[str, PlanStepState] = field(default_factory=dict)  # by key, each after its sources
    running: list[Activation] = field(default_factory=list)
    culprit: str = ""  # the task or site behind its latest fault
    reason: str = ""  # for planning again
    awaits_plans: bool = False


class CompositionFields:
    composition: Composition | None = None
    alerts: tuple[str, ...] = ()  # the branches whose signals or monitors it has heard, which no new start undoes
    plan_step: PlanStepState | None = None


@dataclass(eq=False, kw_only=True)
class CompositionState:
    composers: dict[Activation, None] = field(default_factory=dict)
