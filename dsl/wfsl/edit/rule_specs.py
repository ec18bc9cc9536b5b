"""A rule as plain parts. Each gate carries its position along, because its name changes with its operands."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from wfsl.diagram.geometry import Point
from wfsl.edit.specs import Pairs, block_lines, bracketed, commas, is_tall, node_of, pairs_in, spliced
from wfsl.model.rules import Branch, Gate, InState, Rule, Signal, Trigger
from wfsl.syntax.tree import Node

Path = tuple[int, ...]
SEVERAL = ("and", "or", "of", "some of")  # the gates that take more than one operand
_PREFIXES = {"times": "{} times ", "up to": "up to {} times ", "once": "once "}


@dataclass(frozen=True, slots=True)
class TriggerSpec:
    """`kind` is `leaf` (a task or `start`), `signal` (`name` is its expression), or that of a `Gate`."""

    kind: str
    name: str = ""
    state: str = ""
    operands: "tuple[TriggerSpec, ...]" = ()
    count: int = 1
    is_bracketed: bool = field(default=False, compare=False)
    position: Point | None = field(default=None, compare=False)

    def __str__(self) -> str:
        if self.kind == "leaf":
            return f"[{self.name}, {self.state}]" if self.state else self.name
        if self.kind == "signal":
            return f"signal {self.name}"
        if self.kind in ("of", "some of"):
            return f"{self.count if self.kind == 'of' else 'some'} of ({commas(self.operands)})"
        parts = [f"({part})" if part.is_bracketed or self._binds_tighter(part) else str(part) for part in self.operands]
        return _PREFIXES.get(self.kind, "").format(self.count) + f" {self.kind} ".join(parts)

    def _binds_tighter(self, part: "TriggerSpec") -> bool:
        return part.kind == "or" or (part.kind == "and" and self.kind != "or")

    def at(self, path: Path) -> "TriggerSpec":
        return self.operands[path[0]].at(path[1:]) if path else self

    def parts(self, path: Path = ()) -> "Iterator[tuple[Path, TriggerSpec]]":
        yield path, self
        for slot, operand in enumerate(self.operands):
            yield from operand.parts((*path, slot))

    @property
    def tasks(self) -> set[str]:
        """With `start`, if it is a leaf."""
        return {part.name for _, part in self.parts() if part.kind == "leaf"}

    def with_part(self, path: Path, part: "TriggerSpec | None") -> "TriggerSpec | None":
        return self.mapped(lambda here, found: part if here == path else found)

    def mapped(
        self, change: "Callable[[Path, TriggerSpec], TriggerSpec | None]", path: Path = ()
    ) -> "TriggerSpec | None":
        """From the leaves up. A gate goes with its last operand, and gives way to one that is left alone."""
        if not self.operands:
            return change(path, self)
        left = tuple(filter(None, (part.mapped(change, (*path, slot)) for slot, part in enumerate(self.operands))))
        if len(left) == 1 < len(self.operands):
            return change(path, left[0].operands[0] if left[0].kind == "once" else left[0])
        count = min(self.count, len(left)) if self.kind == "of" and len(left) < len(self.operands) else self.count
        return change(path, replace(self, operands=left, count=count)) if left else None


def leaf(name: str, state: str = "") -> TriggerSpec:
    return TriggerSpec("leaf", name, state)


def joined(kind: str, *triggers: TriggerSpec) -> TriggerSpec:
    """A gate of that kind which is among them takes the others in."""
    operands = tuple(dict.fromkeys(p for one in triggers for p in (one.operands if one.kind == kind else (one,))))
    position = next((one.position for one in triggers if one.kind == kind), None)
    return TriggerSpec(kind, operands=operands, position=position) if len(operands) > 1 else operands[0]


@dataclass(frozen=True, slots=True)
class TargetSpec:
    name: str
    state: str = ""
    arguments: Pairs = ()

    def __str__(self) -> str:
        return f"[{self.name}, {self.state}]" if self.state else self.name + bracketed(self.arguments)


@dataclass(frozen=True, slots=True)
class BranchSpec:
    targets: tuple[TargetSpec, ...]
    guard: str = ""  # `if`, `chance` or `else`
    condition: str = ""
    delay: str = ""  # `after` or `at`
    time: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, [commas(self.targets), self.guard, self.condition, self.delay, self.time]))


@dataclass(frozen=True, slots=True)
class RuleSpec:
    trigger: TriggerSpec
    branches: tuple[BranchSpec, ...]
    verb: str = "enables"
    choice: str = ""
    only_while: TriggerSpec | None = None
    is_tall: bool = field(default=True, compare=False)
    position: Point | None = field(default=None, compare=False)  # of the choice

    @classmethod
    def of(cls, rule: Rule, positions: Mapping[Path | None, Point] | None = None) -> Self:
        positions = positions or {}
        held = _trigger(rule.only_while, (), {}) if rule.only_while else None
        is_spread = is_tall(node_of(rule.at.statement).node("choice")) or not (rule.choice and rule.branches)
        trigger, branches = _trigger(rule.trigger, (), positions), tuple(map(_branch, rule.branches))
        return cls(trigger, branches, rule.verb, rule.choice or "", held, is_spread, positions.get(None))

    def lines(self) -> list[str]:
        if self.choice:
            return block_lines(f"{self.trigger} enables {self.choice} of", self.branches, self.is_tall)
        return [
            f"{self.trigger} {self.verb} {self.branches[0]}" + (f" while {self.only_while}" * bool(self.only_while))
        ]

    @property
    def targets(self) -> list[TargetSpec]:
        return [target for branch in self.branches for target in branch.targets]

    @property
    def is_plain(self) -> bool:
        """It enables its targets whenever its trigger opens, and at once."""
        if self.choice or self.only_while or self.verb != "enables":
            return False
        return not (self.branches[0].guard or self.branches[0].delay)

    @property
    def positions(self) -> dict[Path | None, Point]:
        found: dict[Path | None, Point] = {path: part.position for path, part in self.trigger.parts() if part.position}
        return found | ({None: self.position} if self.position and self.choice else {})

    def with_branch(self, index: int, branch: BranchSpec | None) -> Self:
        return replace(self, branches=spliced(self.branches, index, branch))

    def with_targets(self, change: Callable[[int, int, TargetSpec], list[TargetSpec]]) -> "RuleSpec | None":
        """A branch goes with its last target, and a rule with its last branch, unless it is a choice."""
        branches = []
        for number, branch in enumerate(self.branches):
            targets = [new for place, old in enumerate(branch.targets) for new in change(number, place, old)]
            if targets:
                is_same = tuple(targets) == branch.targets
                branches.append(branch if is_same else replace(branch, targets=tuple(dict.fromkeys(targets))))
        return replace(self, branches=tuple(branches)) if branches or self.choice else None

    def with_trigger(self, trigger: TriggerSpec | None) -> "RuleSpec | None":
        return replace(self, trigger=trigger) if trigger else None


def plain_rule(trigger: TriggerSpec, *targets: TargetSpec) -> RuleSpec:
    return RuleSpec(trigger, (BranchSpec(targets),))


def _trigger(trigger: Trigger, path: Path, positions: Mapping[Path | None, Point]) -> TriggerSpec:
    if isinstance(trigger, InState):
        return leaf(trigger.task.name, trigger.state.name if trigger.state else "")
    assert isinstance(trigger.at, Node)
    if isinstance(trigger, Signal):
        return TriggerSpec("signal", trigger.at.children[1].text, position=positions.get(path))
    if not isinstance(trigger, Gate):
        return leaf("start")
    operands = tuple(
        replace(_trigger(part, (*path, slot), positions), is_bracketed=written.kind == "bracketed")
        for slot, (part, written) in enumerate(zip(trigger.operands, trigger.at.nodes(), strict=True))
    )
    return TriggerSpec(trigger.kind, operands=operands, count=trigger.count, position=positions.get(path))


def _branch(branch: Branch) -> BranchSpec:
    assert isinstance(branch.at, Node)
    written = [node for node in branch.at.nodes() if node.kind == "target"]
    spec = BranchSpec(
        tuple(
            TargetSpec(target.name, target.state.name if target.state else "", pairs_in(node.node("arguments")))
            for target, node in zip(branch.targets, written, strict=True)
        )
    )
    for clause in (node for node in branch.at.nodes() if node.kind == "clause"):
        word, value = clause.first.keyword, "".join(part.text for part in clause.nodes())
        if word in ("after", "at"):
            spec = replace(spec, delay=word, time=value)
        elif word != "while":
            spec = replace(spec, guard=word, condition=value)
    return spec
