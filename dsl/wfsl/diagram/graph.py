"""What a diagram shows. It holds plain values only, so two can be compared and one can go to another process."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from wfsl.diagram import lettering
from wfsl.diagram.geometry import Point, Size

Shape = Literal["card", "pill", "gate"]
Stroke = Literal["plain", "failure", "delay", "cancel"]

CARD_WIDTH = 200
CARD_TEXT_LEFT = 54  # the icon stands before it
CARD_TEXT_WIDTH = 134
GATE_SIZE = Size(44, 44)
PILL_TEXT_LEFT = 32
_REMEMBERED = 20_000


class Node(NamedTuple):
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
    is_fixed: bool = False  # it only illustrates, and is neither moved nor connected

    @property
    def size(self) -> Size:
        return GATE_SIZE if self.shape == "gate" else _size(self.shape, self.lines, self.detail)


class Origin(NamedTuple):
    """The part of a rule that a node or an arrow draws."""

    rule: int  # in `Workflow.rules`
    path: tuple[int, ...] | None  # through the operands to the trigger that it is or leaves; None for the choice
    branch: int | None = None  # in `Rule.branches`, if an arrow reaches a target
    target: int | None = None  # in `Branch.targets`


class Arrow(NamedTuple):
    source: str
    target: str
    twin: int = 0  # tells apart the arrows that join the same two nodes
    stroke: Stroke = "plain"
    lines: tuple[str, ...] = ()  # its wrapped label
    description: str = ""
    leads_on: bool = True  # false if it only acts on work that has begun, and so says nothing of what comes first

    @property
    def key(self) -> "ArrowKey":
        return self.source, self.target, self.twin

    @property
    def label_size(self) -> Size:
        text = lettering.size_of(self.lines, lettering.SMALL_SIZE, lettering.SMALL_LEADING)
        return Size(_even(text.width + 12), text.height + 6)


ArrowKey = tuple[str, str, int]
Key = str | ArrowKey


@dataclass(frozen=True, slots=True)
class Diagram:
    name: str
    title: str
    nodes: dict[str, Node]  # the first is where it starts
    arrows: tuple[Arrow, ...]
    saved: dict[str, Point] = field(default_factory=dict)  # the centres that the file gives
    origins: dict[Key, Origin] = field(default_factory=dict)


@lru_cache(maxsize=_REMEMBERED)
def title_lines(label: str) -> tuple[str, ...]:
    return lettering.wrap(label, lettering.TITLE_SIZE, CARD_TEXT_WIDTH, most_lines=40)


@lru_cache(maxsize=_REMEMBERED)
def label_lines(*phrases: str) -> tuple[str, ...]:
    return tuple(line for phrase in phrases for line in lettering.wrap(phrase, lettering.SMALL_SIZE, 150, most_lines=3))


@lru_cache(maxsize=_REMEMBERED)
def _size(shape: Shape, lines: tuple[str, ...], detail: str) -> Size:
    text = lettering.size_of(lines, lettering.TITLE_SIZE, lettering.TITLE_LEADING)
    if shape == "card":
        return Size(CARD_WIDTH, _even(max(64, text.height + lettering.SMALL_LEADING + 24)))
    width = max(text.width, lettering.width_of(detail, lettering.SMALL_SIZE))
    return Size(_even(PILL_TEXT_LEFT + width + 14), _even(text.height + 19 + lettering.SMALL_LEADING * bool(detail)))


def _even(length: float) -> int:
    """Keeps the sides of a box on whole units when its centre is."""
    return -int(-length // 2) * 2
