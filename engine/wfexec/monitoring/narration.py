"""Events in words."""

from functools import cache, partial
from pathlib import Path

from wfexec.kernel.messages import Event
from wfexec.monitoring.paths import workflow_at
from wfsl.model.program import Program
from wfsl.problems import short_path
from wfsl.syntax.literals import spell_duration
from wfsl.values import show


class Narrator:
    def __init__(self, program: Program, workflow: str) -> None:
        self._program, self._workflow_at = program, cache(partial(workflow_at, program, workflow))

    def detail(self, event: Event) -> str:
        """What one line can say beyond the event's kind, task and state."""
        data = event.data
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
        if event.kind == "attempt":
            return short_path(Path(data["folder"]))
        if event.kind == "warning":
            return str(data["message"])
        values = data if event.kind in ("signal", "input") else data.get("inputs") or data.get("outputs") or {}
        return ", ".join(f"{name} = {show(value, 60)}" for name, value in values.items())
