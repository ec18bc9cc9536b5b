"""A scenario as plain parts that can be changed and spelt again. Every part stays text, as it was written."""

from dataclasses import dataclass, field, replace
from typing import Self

from wfsl.edit.specs import Pair, Pairs, block_lines, bracketed, commas, is_tall, node_of, pairs_in, spliced, text_of
from wfsl.model.scenarios import Scenario
from wfsl.model.weeks import Window
from wfsl.reading.expressions import first_name, identifier
from wfsl.reading.scenarios import window
from wfsl.syntax.tree import Node


@dataclass(frozen=True, slots=True)
class Assumption:
    """One line of a scenario."""

    at: Node | None = field(default=None, compare=False, repr=False, kw_only=True)

    def is_about(self, resource: str | None) -> bool:
        return resource == getattr(self, "resource", None)


@dataclass(frozen=True, slots=True)
class When:
    """With no hours it is all day, and with no days it is every day."""

    opens: str = ""
    closes: str = ""
    days: str = ""
    window: Window = field(default=Window(), compare=False, repr=False)  # as it was read

    def __str__(self) -> str:
        return _spaced(self.opens and f"from {self.opens} to {self.closes}", self.days and f"on {self.days}")

    @classmethod
    def of(cls, line: Node) -> Self:
        hours, days = line.node("hours"), line.node("days")
        opens, closes = (token.text for token in hours.tokens("CLOCK")) if hours else ("", "")
        return cls(opens, closes, commas(span.text for span in days.nodes()) if days else "", window(line))


@dataclass(frozen=True, slots=True)
class ExtentSpec(Assumption):
    word: str  # length, cases, warmup or replications
    value: str

    def __str__(self) -> str:
        return f"{self.word} {self.value}"


@dataclass(frozen=True, slots=True)
class GapsSpec(Assumption):
    value: str

    def __str__(self) -> str:
        return f"arrivals every {self.value}"


@dataclass(frozen=True, slots=True)
class RateSpec(Assumption):
    value: str
    per: str = "hour"
    when: When = When()

    def __str__(self) -> str:
        return _spaced("arrivals", self.value, "per", self.per, str(self.when))


@dataclass(frozen=True, slots=True)
class ReplaySpec(Assumption):
    path: str  # with its quotes, as are the columns
    columns: tuple[str, ...] = ()
    unit: str = ""
    order: str = ""

    def __str__(self) -> str:
        columns, unit = commas(self.columns), self.unit and f"in {self.unit}"
        return _spaced(
            "arrivals from", self.path, columns and f"at {columns}", unit, self.order and f"{self.order} first"
        )


@dataclass(frozen=True, slots=True)
class CapacitySpec(Assumption):
    resource: str
    value: str
    shares_line: bool = False  # with the capacity before it

    def __str__(self) -> str:
        return f"capacity {self.resource} = {self.value}"


@dataclass(frozen=True, slots=True)
class ShiftSpec(Assumption):
    kind: str
    resource: str
    count: str = ""
    when: When = When()

    def __str__(self) -> str:
        return _spaced(self.kind, self.count, self.resource, str(self.when))


@dataclass(frozen=True, slots=True)
class PriceSpec(Assumption):
    resource: str
    value: str
    per: str = "hour"

    def __str__(self) -> str:
        return f"cost {self.resource} = {self.value} per {self.per}"


@dataclass(frozen=True, slots=True)
class ManagersSpec(Assumption):
    value: str
    serving: str = ""  # `centrally` or `by site`

    def __str__(self) -> str:
        return _spaced("managers take", self.value, self.serving)


@dataclass(frozen=True, slots=True)
class MeasureSpec(Assumption):
    name: str
    value: str
    label: str = ""
    condition: str = ""
    split: str = ""

    def __str__(self) -> str:
        condition, split = self.condition and f"if {self.condition}", self.split and f"by {self.split}"
        return _spaced("measure", self.name, self.label, "=", self.value, condition, split)


@dataclass(frozen=True, slots=True)
class GoalSpec(Assumption):
    figure: str
    comparison: str
    bound: str

    def __str__(self) -> str:
        return f"target {self.figure} {self.comparison} {self.bound}"


@dataclass(frozen=True, slots=True)
class SweepSpec(Assumption):
    resource: str
    low: str
    high: str
    step: str = ""
    is_extra: bool = False

    def __str__(self) -> str:
        span = f"from {self.low} to {self.high}"
        return _spaced("sweep", "extra" * self.is_extra, self.resource, span, self.step and f"by {self.step}")


# The order in which new lines are put.
_ORDER = (
    GapsSpec,
    RateSpec,
    ReplaySpec,
    CapacitySpec,
    ShiftSpec,
    PriceSpec,
    ManagersSpec,
    MeasureSpec,
    GoalSpec,
    SweepSpec,
    ExtentSpec,
)


@dataclass(frozen=True, slots=True)
class ScenarioSpec:
    name: str
    label: str = ""
    workflow: str = ""
    like: str = ""
    arguments: Pairs = ()
    assumptions: tuple[Assumption, ...] = ()
    is_tall: bool = True

    @classmethod
    def of(cls, scenario: Scenario) -> Self:
        node = node_of(scenario.at.statement)
        lines = tuple(one for line in node.nodes() if line.kind != "arguments" for one in _assumptions(line))
        return cls(
            scenario.name,
            text_of(node.token("STRING")),
            scenario.workflow.name if scenario.workflow else "",
            scenario.like.name if scenario.like else "",
            pairs_in(node.node("arguments")),
            lines,
            is_tall(node) or not lines,
        )

    def lines(self) -> list[str]:
        base = f"like {self.like}" if self.like else self.workflow and f"for {self.workflow}"
        spelt: list[str] = []
        for before, one in zip((None, *self.assumptions), self.assumptions, strict=False):
            if isinstance(one, CapacitySpec) and one.shares_line and isinstance(before, CapacitySpec):
                spelt[-1] += f", {one.resource} = {one.value}"
            else:
                spelt.append(str(one))
        head = _spaced("scenario", self.name, self.label, base + bracketed(self.arguments))
        return block_lines(head, spelt, self.is_tall)

    def swapped(self, old: Assumption, new: Assumption | None) -> Self:
        """`old` is one of its very own, since two lines may be alike."""
        at = next(index for index, one in enumerate(self.assumptions) if one is old)
        return replace(self, assumptions=spliced(self.assumptions, at, new))

    def without(self, *old: Assumption) -> Self:
        return replace(self, assumptions=tuple(one for one in self.assumptions if all(one is not gone for gone in old)))

    def added(self, *new: Assumption) -> Self:
        """Each after the last of its kind, and among those after the last that is about the same resource."""
        lines = list(self.assumptions)
        for one in new:
            rank, resource = _ORDER.index(type(one)), getattr(one, "resource", None)
            earlier = [
                (_ORDER.index(type(other)), other.is_about(resource), place + 1)
                for place, other in enumerate(lines)
                if _ORDER.index(type(other)) <= rank
            ]
            lines.insert(max(earlier)[2] if earlier else 0, one)
        return replace(self, assumptions=tuple(lines))


def _assumptions(line: Node) -> list[Assumption]:
    if line.kind != "capacities":
        return [replace(_assumption(line), at=line)]
    pairs = enumerate(zip(map(Pair.of, line.nodes()), line.nodes(), strict=True))
    return [CapacitySpec(pair.name, pair.value, bool(place), at=node) for place, (pair, node) in pairs]


def _assumption(line: Node) -> Assumption:
    value = line.nodes()[0].text if line.nodes() else ""
    names, numbers = [identifier(name) for name in line.tokens("NAME")], [one.text for one in line.tokens("NUMBER")]
    match line.kind:
        case "extent":
            return ExtentSpec(line.first.keyword, value)
        case "gaps":
            return GapsSpec(value)
        case "rate":
            return RateSpec(value, names[0], When.of(line))
        case "replay":
            path, *columns = (token.text for token in line.tokens("STRING"))
            unit, order = line.node("unit"), line.node("order")
            return ReplaySpec(
                path, tuple(columns), first_name(unit).text if unit else "", order.first.keyword if order else ""
            )
        case "shift":
            return ShiftSpec(line.first.keyword, names[0], "".join(numbers), When.of(line))
        case "price":
            return PriceSpec(names[0], value, names[1])
        case "managers":
            return ManagersSpec(value, "by site" if line.token("SITE") else "centrally" * bool(line.token("CENTRALLY")))
        case "measure":
            condition, split = (part.nodes()[0].text if part else "" for part in map(line.node, ("among", "split")))
            return MeasureSpec(names[0], value, text_of(line.token("STRING")), condition, split)
        case "goal":
            return GoalSpec(".".join(names), line.children[-2].text, value)
    return SweepSpec(names[0], numbers[0], numbers[1], "".join(numbers[2:]), bool(line.token("EXTRA")))


def _spaced(*parts: str) -> str:
    return " ".join(filter(None, parts))
