"""Formats a journal's events as text, for `wfexec log` and the designer."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path

from wfexec.history.pauses import Pause
from wfexec.history.routing_slips import format_settings
from wfexec.kernel.messages import Event
from wfexec.task_paths import workflow_at
from wfsl.composition.plans import Plan
from wfsl.model.program import Program
from wfsl.problems import listing, short_path
from wfsl.syntax.literals import format_duration, format_size
from wfsl.values import Values, last_part, show


def _format_remedy(data: Values) -> str:
    verdict = (
        f"passed over, as {data['objection']}" if "objection" in data else f"use {data['use']} of {data['budget']}"
    )
    return f"{data['remedy']} ({data['place']}, {verdict})"


def _format_outcome(data: Values) -> str:
    if "fault" in data:
        words = "no remedy is left for" if data["result"] == "unrecoverable" else "the remedy was followed by"
        return f"{words} {data['fault']['kind']}"
    if data["result"] == "remembered":
        return f"it starts with {format_settings(data['changes'])}, remembered from an earlier repair"
    if "reason" in data:
        return f"abandoned: {data['reason']}"
    return f"cured by {data['source']}" if data["source"] else "cured"


def _format_answer(data: Values) -> str:
    if "refused" in data:
        return f"refused: {data['refused']}"
    if data["action"] == "withdraw":
        return "the question is withdrawn"
    return f"{data['by'] or 'a person'}: {data['action']} {format_settings(data['values'])}".rstrip()


def _format_attempt(data: Values) -> str:
    return short_path(Path(data["folder"])) + (f" (on `{data['site']}`: {data['why']})" if "why" in data else "")


def format_usage(seconds: float | None, peak_memory: int | None) -> str:
    peak = f", with a peak of {format_size(peak_memory)}" if peak_memory else ""
    return format_duration(seconds) + peak if seconds else ""


def format_software(software: Mapping[str, str]) -> str:
    """Names the interpreter that an attempt has used, and the versions of the packages that it has imported."""
    python = f"Python {software['python']}" if "python" in software else "the programs"
    place = f" of {short_path(Path(software['interpreter']))}" if "interpreter" in software else ""
    packages = [f"{name} {version}" for name, version in software.items() if name not in ("python", "interpreter")]
    return python + place + (f", with {', '.join(packages)}" if packages else "") if software else ""


def _format_plan(data: Values) -> str:
    whose = f"branch `{data['branch']}`{'' if data['is_in_force'] else ', in reserve'}: " if data["branch"] else ""
    return whose + Plan.from_json(data["plan"]).summary


def format_site_health(data: Values) -> str:
    return f"the site `{data['site']}` is " + ("back" if data["is_up"] else f"down: {data['reason']}")


def _format_files(data: Values) -> str:
    if "conflicts" in data:
        return "it stops, since it would mix two versions of a file or of its code"
    words = {"inputs": "given", "used": "used", "outputs": "made", "changed": "changed", "copies": "kept as shown"}
    words |= {"tables": "in databases", "reloaded": "reloaded"}
    counts = [f"{len(data[name]):,} {word}" for name, word in words.items() if data.get(name)]
    return ", ".join(counts + (["its code"] if "function" in data else [])) or "none"


def format_kept_change(change: Values) -> str:
    if "made_by" in change:
        return f"{change['what']} was changed after `{change['made_by']}` made it, and was kept so on resuming"
    return f"{change['what']} changed after `{change['used_by']}` used it, and the results so far were kept on resuming"


def _format_breakpoints(data: Values) -> str:
    return ", ".join(f"[{task}, {state}]" if state else task for _, task, state in data["breakpoints"]) or "none"


def _format_break(data: Values) -> str:
    cause = {"breakpoint": "at a breakpoint", "step": "after a step", "request": "on request"}[data["reason"]]
    return f"paused {Pause.from_json(data).place} ({cause})"


_FORMATTERS: dict[str, Callable[[Values], str]] = {
    "attempt": _format_attempt,
    "settle": lambda data: f"{'commit' if data['commits'] else 'abort'} the work of attempt {data['settles']}",
    "stand-in": lambda data: f"its stand-in works until {format_duration(data['until'])}",
    "interrupted": lambda data: f"it queues again, as {data['cause']}",
    "warning": lambda data: data["message"],
    "remedy": _format_remedy,
    "step": lambda data: data["step"] + (f" ({format_settings(data['values'])})" if data.get("values") else ""),
    "outcome": _format_outcome,
    "question": lambda data: " ".join(data["text"].split()),
    "answer": _format_answer,
    "monitor": lambda data: data.get("step") or format_settings(data["readings"]),
    "reuse": lambda data: f"reused from run {data['run']}" if "run" in data else f"it runs, as {data['why']}",
    "usage": lambda data: "; ".join(
        filter(None, [format_usage(data["seconds"], data["peak_memory"]), format_software(data["software"])])
    ),
    "waits": lambda data: f"run {data['run']} is doing the same job" if data["run"] else "no longer",
    "temporary": lambda data: f"removes {listing(map(last_part, data['files']), most=5)}",
    "lost": lambda data: f"attempt {data['key']} is repeated, as {data['reason']}",
    "adopt": lambda data: f"attempts {', '.join(map(str, data['keys']))} are still running, and are adopted",
    "site": format_site_health,
    "files": _format_files,
    "kept": lambda data: "; ".join(map(format_kept_change, data["changes"])),
    "plan": _format_plan,
    "switch": lambda data: f"to the branch `{data['branch']}`, as {data['cause']}",
    "breakpoints": _format_breakpoints,
    "break": _format_break,
    "continue": lambda data: "it goes on to the next task" if data["steps"] else "it goes on",
    "held": lambda data: f"attempt {data['report']['key']} has {data['report']['type']}, which counts once it is due",
    "again": lambda data: "it is tried again",
    "policy": lambda data: f"version {data['version']} of {short_path(Path(data['path']))}",
}


class EventFormatter:
    def __init__(self, program: Program, workflow: str) -> None:
        self._program = program
        self._workflow_at = cache(partial(workflow_at, program, workflow))

    def detail(self, event: Event) -> str:
        """Returns one line about the event, which leaves out its kind, its task and its state."""
        data = event.data
        if event.kind in _FORMATTERS:
            return _FORMATTERS[event.kind](data)
        if "fault" in data:
            return f"{data['fault']['kind']}: {' '.join(data['fault']['message'].split())}"
        if "rule" in data and (workflow := self._workflow_at(event.task or "")):
            rule = workflow.rules[data["rule"]]
            line = f"line {self._program.locate(rule.at).line}"
            if event.kind == "delay":
                return f"{line} waits until {format_duration(data['until'])}"
            if event.kind == "gate":
                return f"{line} holds {data['has']} of {data['needs']}" if data["has"] else f"{line} is clear"
            taken = [target.name for index in data["branches"] for target in rule.branches[index].targets]
            return f"{line} {rule.verb} {', '.join(taken)}"
        values = data if event.kind in ("signal", "input") else data.get("inputs") or data.get("outputs") or {}
        return ", ".join(f"{name} = {show(value, 60)}" for name, value in values.items())
