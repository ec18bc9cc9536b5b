"""What past runs have taught: which remedies cured which faults, and what people have repaired by hand."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from wfexec.kernel.messages import REPAIR_EVENTS, Event
from wfexec.store.record import Record
from wfsl.model.faults import level_of
from wfsl.syntax.lexicon import is_name
from wfsl.syntax.literals import spell_setting
from wfsl.values import Values


@dataclass(slots=True)
class Experience:
    """Of one kind of fault in one task."""

    task: str  # as a planner names it
    kind: str
    injected: bool
    count: int = 0
    runs: set[str] = field(default_factory=set)
    tried: Counter[str] = field(default_factory=Counter)  # by remedy
    cured: Counter[str] = field(default_factory=Counter)
    by_hand: Counter[str] = field(default_factory=Counter)  # the steps that would do what a person did

    def to_json(self) -> Values:
        head = {"task": self.task, "kind": self.kind, "level": level_of(self.kind), "injected": self.injected}
        remedies = [{"remedy": text, "tried": tried, "cured": self.cured[text]} for text, tried in self.tried.items()]
        return head | {"count": self.count, "runs": len(self.runs), "remedies": remedies}


@dataclass(slots=True)
class _Illness:
    """One activation, from a fault to its cure."""

    latest: Experience
    remedies: dict[str, tuple[Experience, str]] = field(default_factory=dict)  # the last for each kind of fault
    by_hand: dict[str, Values] = field(default_factory=dict)  # by kind of fault


def experiences_in(records: Iterable[Record]) -> list[Experience]:
    """The most frequent first."""
    found: dict[tuple[str, str, bool], Experience] = {}
    for record in records:
        illnesses: dict[int | None, _Illness] = {}
        is_echo: dict[int | None, bool] = {}  # a fault that was taken over has been counted in its own run
        for event in record.events(kinds=(*REPAIR_EVENTS, "answer", "reuse")):
            if event.kind == "reuse":
                is_echo[event.activation] = "setback" in event.data
            elif event.kind == "fault" and not is_echo.get(event.activation):
                key = event.data["title"], event.data["fault"]["kind"], event.data["fault"]["injected"]
                experience = found.setdefault(key, Experience(*key))
                experience.count += 1
                experience.runs.add(record.id)
                illnesses.setdefault(event.activation, _Illness(experience)).latest = experience
            elif event.activation in illnesses and _follow(illnesses[event.activation], event):
                del illnesses[event.activation]
    return sorted(found.values(), key=lambda experience: -experience.count)


def _follow(illness: _Illness, event: Event) -> bool:
    """True at the cure. A remedy has cured its fault if that did not come back, and the task then had a good result."""
    data, kind = event.data, illness.latest.kind
    if event.kind == "remedy" and "objection" not in data:
        illness.latest.tried[data["remedy"]] += 1
        illness.remedies[kind] = illness.latest, data["remedy"]
    elif event.kind == "answer" and data.get("action") == "retry":
        illness.by_hand[kind] = illness.by_hand.get(kind, {}) | data["values"]
    elif event.kind == "outcome" and data["result"] == "cured":
        for fault, (experience, remedy) in illness.remedies.items():
            if fault == kind or not data["source"]:
                experience.cured[remedy] += 1
                if fault in illness.by_hand and not data["source"]:
                    experience.by_hand[_steps(illness.by_hand[fault])] += 1
        return True
    return False


def _steps(changes: Values) -> str:
    settings = ", ".join(f"{name} = {spell_setting(name, value)}" for name, value in sorted(changes.items()))
    return f"set {settings}; retry" if changes else "retry"


def proposal(experiences: list[Experience]) -> str:
    """Planners that would do what people have done. Empty if they have done nothing that a remedy can."""
    lines: dict[str, list[str]] = {}
    for one in experiences:
        for steps, times in one.by_hand.most_common() if is_name(one.kind) else ():
            often = "once" if times == 1 else f"{times} times"
            note = f"cured {'an injected fault ' * one.injected}by hand {often}"
            lines.setdefault(one.task, []).append(f"    on {one.kind} {{ {steps} }}  # {note}")
    return "\n".join(f"planner for {task} {{\n" + "\n".join(remedies) + "\n}\n" for task, remedies in lines.items())
