"""The workflow that runs the pools of a collaboration side by side."""

from wfsl.diagram.geometry import Point
from wfsl.edit.words import quoted
from wfsl.formats.bpmn.model import START, Node, Scope
from wfsl.formats.bpmn.naming import Names
from wfsl.formats.bpmn.questions import options_of
from wfsl.formats.bpmn.rules import BEGUN_BY, Draft
from wfsl.formats.bpmn.tasks import Book

_ROW = 100


def entries_of(pool: Scope) -> list[tuple[Node, str]]:
    """Its start events, each with the arguments that select it."""
    if not pool.dispatcher:
        return [(start, "") for start in pool.of_kind(START)]
    return [(flow.target, f"({BEGUN_BY} = {quoted(option)})") for flow, option in options_of(pool.dispatcher).items()]


def needs_collaboration(pools: list[Scope]) -> bool:
    return len(pools) > 1 or any(start.is_served for start, _ in entries_of(pools[0]))


def collaboration(book: Book, name: str) -> Draft:
    """A pool begins with the case, or anew at each message that another sends to its start event."""
    model, names, draft = book.model, Names(("here",)), Draft(name)
    tasks = {pool: names.name(pool.label, "pool") for pool in model.pools}
    first: list[str] = []
    heard: list[str] = []
    for row, (pool, task) in enumerate(tasks.items()):
        entries = entries_of(pool)
        unprompted = [(start, arguments) for start, arguments in entries if not start.is_served]
        first += [task + arguments for _, arguments in unprompted[:1]]
        model.left_out += [
            start.note("a case begins at another start event of its pool") for start, _ in unprompted[1:]
        ]
        for start, arguments in entries:
            if start.is_served:
                draft.gates[1 + len(heard), ()] = Point(_ROW, row * _ROW)
                heard.append(f"signal {quoted(start.awaits)} enables {task}{arguments}")
        draft.centres[task] = Point(2 * _ROW, row * _ROW)
    if not first:  # each waits for another, so one has to be taken as prompted from outside
        first = [tasks[model.pools[0]] + entries_of(model.pools[0])[0][1]]
    top = next(centre.y for task, centre in draft.centres.items() if task == first[0].partition("(")[0])
    draft.centres |= {"start": Point(0, top), "end": Point(3 * _ROW, top)}
    draft.lines = [
        f"workflow {name}{_labelled(model.label, name)} {{",
        *(f"task {task}{_labelled(pool.label, task)} = {book.workflows[pool]}" for pool, task in tasks.items()),
        "",
        f"start enables {', '.join(first)}",
        *heard,
        *(f"{task} enables end" for task in tasks.values()),
        "}",
    ]
    return draft


def _labelled(label: str, name: str) -> str:
    return f" {quoted(label)}" if label and label != name else ""
