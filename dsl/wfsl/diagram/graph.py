"""What a diagram shows. It holds plain values only, so two can be compared and one can go to another process."""

from dataclasses import dataclass
from typing import Literal

from wfsl.diagram import lettering
from wfsl.diagram.geometry import Point, Size

Shape = Literal["card", "pill", "gate"]
Stroke = Literal["plain", "failure", "delay", "cancel"]

CARD_WIDTH = 200
CARD_TEXT_LEFT = 54  # the icon stands before it
CARD_TEXT_WIDTH = 134
GATE_SIZE = Size(44, 44)
PILL_TEXT_LEFT = 32


@dataclass(frozen=True, slots=True)
class Node:
    """`key` is the name that a `layout` line gives it, and outlasts edits elsewhere in the file.

    `kind` is, for a card, its operation, `workflow`, `none` or `missing`; for a pill, `start`, an ending, `signal`,
    `initial`, `state`, `success`, `failure` or `cancelled`; for a gate, its `Gate.kind`, `choose one` or `choose some`.
    """

    key: str
    shape: Shape
    kind: str
    lines: tuple[str, ...]  # its wrapped label, or a gate's glyph
    description: str = ""
    detail: str = ""  # a card's quiet second line
    inner: str | None = None  # the workflow that a compound task runs
    is_repeated: bool = False
    has_planner: bool = False
    rule: int | None = None  # of a gate or a signal, in `Workflow.rules`
    saved: Point | None = None  # its centre

    @property
    def size(self) -> Size:
        if self.shape == "gate":
            return GATE_SIZE
        text = lettering.size_of(self.lines, lettering.TITLE_SIZE, lettering.TITLE_LEADING)
        if self.shape == "pill":
            return Size(_even(PILL_TEXT_LEFT + text.width + 14), _even(text.height + 19))
        return Size(CARD_WIDTH, _even(max(64, text.height + lettering.SMALL_LEADING + 24)))


@dataclass(frozen=True, slots=True)
class Origin:
    """The part of a rule that an arrow draws."""

    rule: int  # in `Workflow.rules`
    leaf: int | None = None  # in `leaves(rule.trigger)`, if the arrow leaves one
    branch: int | None = None  # in `Rule.branches`, if the arrow reaches a target
    target: int | None = None  # in `Branch.targets`


@dataclass(frozen=True, slots=True)
class Arrow:
    source: str
    target: str
    twin: int = 0  # tells apart the arrows that join the same two nodes
    stroke: Stroke = "plain"
    lines: tuple[str, ...] = ()  # its wrapped label
    description: str = ""
    leads_on: bool = True  # false if it only acts on work that has begun, and so says nothing of what comes first
    origin: Origin | None = None

    @property
    def key(self) -> "ArrowKey":
        return self.source, self.target, self.twin

    @property
    def label_size(self) -> Size:
        text = lettering.size_of(self.lines, lettering.SMALL_SIZE, lettering.SMALL_LEADING)
        return Size(_even(text.width + 12), text.height + 6)


ArrowKey = tuple[str, str, int]


@dataclass(frozen=True, slots=True)
class Diagram:
    name: str
    title: str
    nodes: dict[str, Node]  # the first is where it starts
    arrows: tuple[Arrow, ...]


def title_lines(label: str) -> tuple[str, ...]:
    return lettering.wrap(label, lettering.TITLE_SIZE, CARD_TEXT_WIDTH, most_lines=40)


def label_lines(*phrases: str) -> tuple[str, ...]:
    return tuple(line for phrase in phrases for line in lettering.wrap(phrase, lettering.SMALL_SIZE, 150, most_lines=3))


def _even(length: float) -> int:
    """Keeps the sides of a box on whole units when its centre is."""
    return -int(-length // 2) * 2
