"""Names the gates and signals of a workflow, so that a `layout` can place them."""

from collections import Counter
from collections.abc import Iterator
from zlib import crc32

from wfsl.diagram import lettering
from wfsl.diagram.graph import Origin
from wfsl.model.declarations import Workflow
from wfsl.model.program import constant
from wfsl.model.rules import Gate, InState, Signal, Start, Trigger

_LONGEST_KEY = 60


def gate_keys(workflow: Workflow) -> dict[Origin, str]:
    """Each holds a space, so it is never a task's name."""
    keys: dict[Origin, str] = {}
    namesakes: Counter[str] = Counter()
    for index, rule in enumerate(workflow.rules):
        if not rule.choice and isinstance(rule.trigger, InState):
            continue
        spellings = [(Origin(index, path), _spelling(part)) for path, part in _drawn_parts(rule.trigger, ())]
        if rule.choice:
            spellings.append((Origin(index, None), f"{rule.choice} of after {_spelling(rule.trigger)}"))
        for origin, spelling in spellings:
            if len(spelling) > _LONGEST_KEY:
                spelling = f"{spelling[: _LONGEST_KEY - 10]}… {crc32(spelling.encode()):08x}"
            namesakes[spelling] += 1
            keys[origin] = spelling if namesakes[spelling] == 1 else f"{spelling} #{namesakes[spelling]}"
    return keys


def _drawn_parts(trigger: Trigger, path: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Trigger]]:
    if isinstance(trigger, Gate | Signal):
        yield path, trigger
    for slot, operand in enumerate(trigger.operands if isinstance(trigger, Gate) else ()):
        yield from _drawn_parts(operand, (*path, slot))


def _spelling(trigger: Trigger, is_operand: bool = False) -> str:
    """The trigger in one fixed spelling, so that tidying a file or reordering its rules moves no gate."""
    match trigger:
        case Start():
            return "start"
        case InState():
            return str(trigger)
        case Signal(name=name):
            return f"signal {lettering.one_line(str(constant(name) or ''.join(name.at.text.split())))}"
    parts = [_spelling(operand, is_operand=True) for operand in trigger.operands]
    if trigger.kind in ("and", "or"):
        joined = f" {trigger.kind} ".join(parts)
        return f"({joined})" if is_operand else joined
    wording = {
        "of": "{n} of ({x})",
        "some of": "some of ({x})",
        "times": "{n} times {x}",
        "up to": "up to {n} times {x}",
    }
    return wording.get(trigger.kind, "once {x}").format(n=trigger.count, x=", ".join(parts))
