"""Names the gates and signals of a workflow, so that a `layout` can place them."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from difflib import SequenceMatcher
from itertools import product
from zlib import crc32

from wfsl.diagram import text_metrics
from wfsl.diagram.graph import Diagram, RulePart
from wfsl.model.declarations import Workflow
from wfsl.model.program import constant
from wfsl.model.rules import Gate, InState, Signal, Start, Trigger, ending_of

_LONGEST_KEY = 60


def gate_keys(workflow: Workflow) -> dict[RulePart, str]:
    """Returns the key of each gate and signal. Each key contains a space, so it is never a task's name."""
    keys: dict[RulePart, str] = {}
    uses: Counter[str] = Counter()
    for index, rule in enumerate(workflow.rules):
        if not rule.choice and isinstance(rule.trigger, InState):
            continue
        texts = [(RulePart(index, path), _format_trigger(part)) for path, part in _drawn_parts(rule.trigger, ())]
        if rule.choice:
            texts.append((RulePart(index, None), f"{rule.choice} of after {_format_trigger(rule.trigger)}"))
        for origin, text in texts:
            if len(text) > _LONGEST_KEY:
                text = f"{text[: _LONGEST_KEY - 10]}… {crc32(text.encode()):08x}"
            uses[text] += 1
            keys[origin] = text if uses[text] == 1 else f"{text} #{uses[text]}"
    return keys


def is_gate_key(key: str) -> bool:
    """Tells whether a key in a layout is that of a gate or a signal, and so changes with its rule."""
    return not (key.isidentifier() or ending_of(key))


def renamed_gates(old: Diagram, new: Diagram, ignored: Container[str] = ()) -> dict[str, str]:
    """Maps the old key of each gate whose rule has changed to its new key, apart from the `ignored` keys.

    A gate is known again by its name and its neighbours. One that has neither in common is another gate.
    """
    gone = [key for key in old.nodes if is_gate_key(key) and key not in ignored and not _stays(key, old, new)]
    come = [key for key in new.nodes if is_gate_key(key) and key not in ignored and not _stays(key, old, new)]
    if not (gone and come):
        return {}
    old_neighbours = _neighbours(old)
    new_neighbours = _neighbours(new)
    ranked = []
    for was, now in product(gone, come):
        before = old.nodes[was]
        after = new.nodes[now]
        is_namesake = bool(before.caption) and before.caption == after.caption
        shared = len(old_neighbours[was] & new_neighbours[now])
        if (is_namesake or shared) and before.kind.startswith("choose") == after.kind.startswith("choose"):
            ranked.append(
                (is_namesake, before.kind == after.kind, shared, SequenceMatcher(None, was, now).ratio(), was, now)
            )
    renamed: dict[str, str] = {}
    for *_, was, now in sorted(ranked, reverse=True):
        if was not in renamed and now not in renamed.values():
            renamed[was] = now
    return renamed


def _stays(key: str, old: Diagram, new: Diagram) -> bool:
    """Tells whether a key means the same gate in both diagrams. Gates that read alike are numbered, and may swap."""
    twin = f"{key.partition(' #')[0]} #2"
    return key in old.nodes and key in new.nodes and twin not in old.nodes and twin not in new.nodes


def _neighbours(diagram: Diagram) -> dict[str, set[tuple[str, str]]]:
    found: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for arrow in diagram.arrows:
        found[arrow.source].add(("to", arrow.target))
        found[arrow.target].add(("from", arrow.source))
    return found


def _drawn_parts(trigger: Trigger, path: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Trigger]]:
    if isinstance(trigger, Gate | Signal):
        yield path, trigger
    if isinstance(trigger, Gate):
        for slot, operand in enumerate(trigger.operands):
            yield from _drawn_parts(operand, (*path, slot))


def _format_trigger(trigger: Trigger, is_operand: bool = False) -> str:
    """Formats a trigger in one fixed way, so that tidying a file or reordering its rules moves no gate."""
    match trigger:
        case Start():
            return "start"
        case InState():
            return str(trigger)
        case Signal(name=name):
            return f"signal {text_metrics.one_line(str(constant(name) or ''.join(name.at.text.split())))}"
    parts = [_format_trigger(operand, is_operand=True) for operand in trigger.operands]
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
