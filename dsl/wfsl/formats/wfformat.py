"""WfFormat, the traces of WfCommons: tasks, their dependencies, and how long each took."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from wfsl import limits
from wfsl.edit.words import quoted, title_from
from wfsl.formats.result import BadSource, Imported, LeftOut, comment, excerpt, past_limit, with_heading
from wfsl.problems import counted
from wfsl.syntax.lexicon import is_name

VERSION = "1.5"
_Record = dict[str, Any]
_TAKEN = {"id", "name", "parents", "children", "runtimeInSeconds"}
_FIGURES = re.compile(r"\W\d")  # a trace's name often goes on with the settings of its run
_NAMES_ON_A_LINE = 3


def import_wfformat(text: str, path: Path) -> Imported:
    trace = _Trace(text)
    parents, times, names = trace.parents(), trace.times(), _names(list(trace.tasks))
    title = str(trace.root.get("name") or path.stem)
    lines = [
        *comment(str(trace.root.get("description") or "")),
        f"workflow {title_from(_FIGURES.split(title)[0], 'Trace')} {quoted(title)} {{",
        *(f"task {name}" + (f" {{ takes {times[id]!r} s }}" if id in times else "") for id, name in names.items()),
        "",
        *_rules(parents, names),
        "}",
        "",
        "# One case with nothing to queue for, so it takes as long as the critical path.",
        "scenario recorded { cases 1; replications 1 }\n",
    ]
    return with_heading(f"WfFormat {VERSION}", path.name, "\n".join(lines), trace.left_out(times))


class _Trace:
    def __init__(self, text: str) -> None:
        self._text, self.root = text, _read(text)
        if "schemaVersion" not in self.root:
            raise BadSource(
                1, "this JSON has no `schemaVersion`, so it is no WfFormat trace", "choose one from WfCommons"
            )
        if (version := str(self.root["schemaVersion"]).strip()) != VERSION:
            message = f"this trace is in WfFormat {excerpt(version)}, and only {VERSION} can be imported"
            raise BadSource(self._line("schemaVersion"), message, "convert it with the migration tool of WfFormat")
        workflow = self._part(self.root, "workflow", dict)
        self._specification = self._part(workflow, "specification", dict)
        self._execution = self._part(workflow, "execution", dict) if workflow.get("execution") else {}
        self.tasks = self._by_id(self._part(self._specification, "tasks", list))
        self._runs = self._by_id(self._part(self._execution, "tasks", list)) if self._execution.get("tasks") else {}
        if not self.tasks:
            raise BadSource(self._line("tasks"), "the trace has no tasks", "list them under `specification`")

    def parents(self) -> dict[str, tuple[str, ...]]:
        """Each task after those before it. A dependency counts whichever of its ends states it."""
        found: dict[str, set[str]] = {id: set() for id in self.tasks}
        for id in self.tasks:
            found[id].update(self._relatives(id, "parents"))
            for child in self._relatives(id, "children"):
                found[child].add(id)
        places = {id: place for place, id in enumerate(self.tasks)}
        parents = {id: tuple(sorted(some, key=places.__getitem__)) for id, some in found.items()}
        try:
            return {id: parents[id] for id in TopologicalSorter(parents).static_order()}
        except CycleError as error:
            ring = error.args[1]
            raise BadSource(
                self._line(ring[0]),
                f"tasks wait for one another: {excerpt(' → '.join(ring))}",
                "remove one of these links",
            ) from None

    def times(self) -> dict[str, float]:
        written = {id: run.get("runtimeInSeconds") for id, run in self._runs.items() if id in self.tasks}
        for id, seconds in written.items():
            if seconds is not None and not (type(seconds) in (int, float) and 0 <= seconds < 1e15):
                message = (
                    f"the run time of {excerpt(id)} is {excerpt(json.dumps(seconds))}, not a number of seconds from 0"
                )
                raise BadSource(self._line(id, is_last=True), message, "correct it, or leave it out")
        return {id: abs(seconds) for id, seconds in written.items() if seconds is not None}

    def left_out(self, times: dict[str, float]) -> Iterator[LeftOut]:
        if untimed := [id for id in self.tasks if id not in times]:
            message = (
                f"none is recorded for {counted(len(untimed), 'task')}, such as {excerpt(untimed[0])}, so it is zero"
            )
            yield LeftOut(self._line(untimed[0]), "runtimeInSeconds", message)
        for id in self._runs.keys() - self.tasks.keys():
            yield LeftOut(self._line(id), "execution", f"{excerpt(id)} ran, but is not among the specification's tasks")
        records = (*self.tasks.values(), *self._runs.values())
        for field, count in Counter(key for one in records for key in one if key not in _TAKEN and one[key]).items():
            yield LeftOut(self._line(field), field[:60], f"it has no counterpart here ({counted(count, 'task')})")
        for field in (key for part in (self._specification, self._execution) for key in part if key != "tasks"):
            yield LeftOut(self._line(field), field[:60], "it has no counterpart here")

    def _part(self, holder: _Record, key: str, kind: type) -> Any:
        if not isinstance(holder.get(key), kind):
            raise BadSource(self._line(key), f"a trace needs `{key}`, as {'a list' if kind is list else 'an object'}")
        return holder[key]

    def _by_id(self, records: list[Any]) -> dict[str, _Record]:
        if len(records) > limits.IMPORT_TASKS:
            raise past_limit(self._line("tasks"), limits.IMPORT_TASKS, "tasks")
        found: dict[str, _Record] = {}
        for number, record in enumerate(records, 1):
            if not isinstance(record, dict) or type(record.get("id")) not in (str, int):
                raise BadSource(self._line("tasks"), f"task number {number} has no `id`", "give it one")
            if found.setdefault(id := str(record["id"]), record) is not record:
                raise BadSource(self._line(id), f"two tasks have the id {excerpt(id)}", "rename one")
        return found

    def _relatives(self, id: str, key: str) -> list[str]:
        named = [str(one) for one in self._part(self.tasks[id], key, list)] if self.tasks[id].get(key) else []
        if unknown := [one for one in named if one and one not in self.tasks]:
            message = f"{excerpt(id)} has {excerpt(unknown[0])} among its {key}, and no task has that id"
            raise BadSource(self._line(unknown[0]), message, "correct the id, or add the task")
        return list(filter(None, named))

    def _line(self, word: str, is_last: bool = False) -> int:
        """JSON keeps no positions, so this is where the word stands first, or last."""
        at = (self._text.rfind if is_last else self._text.find)(json.dumps(word, ensure_ascii=False))
        return self._text.count("\n", 0, max(0, at)) + 1


def _read(text: str) -> _Record:
    try:
        root: _Record = json.loads(text)
    except json.JSONDecodeError as error:
        raise BadSource(
            error.lineno,
            f"this is not well-formed JSON: {error.msg}",
            "mend it here, or get the file again",
            column=error.colno,
        ) from None
    except (RecursionError, ValueError):
        raise BadSource(
            1, "this JSON nests too deeply, or has a number that is too long", "check that it is a trace", code="limit"
        ) from None
    return root


def _names(ids: list[str]) -> dict[str, str]:
    """Nextflow's ids are long paths with dots, of which the last parts are usually enough."""
    endings = [id.rpartition(".")[2] for id in ids]
    is_enough = len(set(endings)) == len(ids) and all(map(is_name, endings))
    names, uses = dict[str, str](), Counter[str]()
    for id, stem in zip(ids, endings if is_enough else ids, strict=True):
        name = re.sub(r"\W+", "_", stem, flags=re.ASCII)
        name = name if is_name(name) else f"task_{name}"
        while uses[name]:
            uses[name] += 1
            name = f"{name}_{uses[name]}"
        names[id], uses[name] = name, 1
    return names


def _rules(parents: dict[str, tuple[str, ...]], names: dict[str, str]) -> Iterator[str]:
    """Tasks with the same parents share a rule."""
    followers: dict[tuple[str, ...], list[str]] = {}
    for id, before in parents.items():
        followers.setdefault(before, []).append(names[id])
    followed = {id for before in followers for id in before}
    followers[tuple(id for id in parents if id not in followed)] = ["end"]
    for before, targets in followers.items():
        trigger = _wrapped([names[id] for id in before], " and")
        trigger = f"(\n{trigger}\n)" if "\n" in trigger else trigger
        yield f"{trigger or 'start'} enables {_wrapped(targets, ',')}"


def _wrapped(names: list[str], joint: str) -> str:
    lines = (names[at : at + _NAMES_ON_A_LINE] for at in range(0, len(names), _NAMES_ON_A_LINE))
    return f"{joint}\n".join(f"{joint} ".join(line) for line in lines)
