"""Events in words."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from wfexec.kernel.messages import Event
from wfexec.monitoring.slips import settings
from wfexec.task_paths import workflow_at
from wfsl.composing.recipes import Recipe
from wfsl.model.program import Program
from wfsl.problems import short_path
from wfsl.syntax.literals import spell_duration
from wfsl.values import Values, show


def _remedy(data: Values) -> str:
    verdict = (
        f"passed over, as {data['objection']}" if "objection" in data else f"use {data['use']} of {data['budget']}"
    )
    return f"{data['remedy']} ({data['place']}, {verdict})"


def _outcome(data: Values) -> str:
    if "fault" in data:
        words = "no remedy is left for" if data["result"] == "unrecoverable" else "the remedy was followed by"
        return f"{words} {data['fault']['kind']}"
    if data["result"] == "remembered":
        return f"it starts with {settings(data['changes'])}, as an earlier cure taught"
    return (
        f"abandoned: {data['reason']}"
        if "reason" in data
        else "cured" + (f" by {data['source']}" if data["source"] else "")
    )


def _answer(data: Values) -> str:
    if "refused" in data:
        return f"refused: {data['refused']}"
    if data["action"] == "withdraw":
        return "the question is withdrawn"
    return f"{data['by'] or 'a person'}: {data['action']} {settings(data['values'])}".rstrip()


def _attempt(data: Values) -> str:
    return short_path(Path(data["folder"])) + (f" (on `{data['site']}`: {data['why']})" if "why" in data else "")


def _plan(data: Values) -> str:
    whose = f"branch `{data['branch']}`{'' if data['is_in_force'] else ', in reserve'}: " if data["branch"] else ""
    return whose + Recipe.from_json(data["plan"]).summary


def site_in_words(data: Values) -> str:
    return f"the site `{data['site']}` is " + ("back" if data["is_up"] else f"down: {data['reason']}")


def _files(data: Values) -> str:
    if "conflicts" in data:
        return "it stops, since it would mix two versions of a file or of its code"
    words = {"inputs": "given", "used": "used", "outputs": "made", "changed": "changed", "copies": "kept as shown"}
    counts = [f"{len(data[name]):,} {word}" for name, word in words.items() if data.get(name)]
    return ", ".join(counts + (["its code"] if "function" in data else [])) or "none"


def kept_in_words(change: Values) -> str:
    if "made_by" in change:
        return f"{change['what']} was changed after `{change['made_by']}` made it, and was kept so on resuming"
    return f"{change['what']} changed after `{change['used_by']}` used it, and the results so far were kept on resuming"


_TOLD: dict[str, Callable[[Values], str]] = {
    "attempt": _attempt,
    "settle": lambda data: f"{'commit' if data['commits'] else 'abort'} the work of attempt {data['settles']}",
    "stand-in": lambda data: f"its stand-in works until {spell_duration(data['until'])}",
    "warning": lambda data: data["message"],
    "remedy": _remedy,
    "step": lambda data: data["step"] + (f" ({settings(data['values'])})" if data.get("values") else ""),
    "outcome": _outcome,
    "question": lambda data: " ".join(data["text"].split()),
    "answer": _answer,
    "monitor": lambda data: data.get("step") or settings(data["readings"]),
    "reuse": lambda data: f"taken over from run {data['run']}" if "run" in data else f"it runs, as {data['why']}",
    "lost": lambda data: f"attempt {data['key']} is repeated, as {data['reason']}",
    "adopt": lambda data: f"attempts {', '.join(map(str, data['keys']))} are still running, and are taken over",
    "site": site_in_words,
    "files": _files,
    "kept": lambda data: "; ".join(map(kept_in_words, data["changes"])),
    "plan": _plan,
    "switch": lambda data: f"to the branch `{data['branch']}`, as {data['cause']}",
    "again": lambda data: "it is tried again",
    "policy": lambda data: f"version {data['version']} of {short_path(Path(data['path']))}",
}


class Narrator:
    def __init__(self, program: Program, workflow: str) -> None:
        self._program, self._workflow_at = program, cache(partial(workflow_at, program, workflow))

    def detail(self, event: Event) -> str:
        """What one line can say beyond the event's kind, task and state."""
        data = event.data
        if event.kind in _TOLD:
            return _TOLD[event.kind](data)
        if "fault" in data:
            return f"{data['fault']['kind']}: {' '.join(data['fault']['message'].split())}"
        if "rule" in data and (workflow := self._workflow_at(event.task or "")):
            rule = workflow.rules[data["rule"]]
            line = f"line {self._program.locate(rule.at).line}"
            if event.kind == "delay":
                return f"{line} waits until {spell_duration(data['until'])}"
            if event.kind == "gate":
                return f"{line} holds {data['has']} of {data['needs']}" if data["has"] else f"{line} is clear"
            taken = [target.name for index in data["branches"] for target in rule.branches[index].targets]
            return f"{line} {rule.verb} {', '.join(taken)}"
        values = data if event.kind in ("signal", "input") else data.get("inputs") or data.get("outputs") or {}
        return ", ".join(f"{name} = {show(value, 60)}" for name, value in values.items())
