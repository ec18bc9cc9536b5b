"""Writes the workflow that runs the pools of a collaboration side by side."""

from wfsl.diagram.geometry import Point
from wfsl.edit.user_input import quoted
from wfsl.formats.bpmn.import_tasks import ImportContext
from wfsl.formats.bpmn.import_workflows import BEGUN_BY, WorkflowText
from wfsl.formats.bpmn.model import START, FlowNode, Process
from wfsl.formats.bpmn.naming import UniqueNames
from wfsl.formats.bpmn.questions import options_of

_ROW = 100


def entries_of(pool: Process) -> list[tuple[FlowNode, str]]:
    """Returns a pool's start events, each with the arguments that select it."""
    if not pool.dispatcher:
        return [(start, "") for start in pool.of_kind(START)]
    return [(flow.target, f"({BEGUN_BY} = {quoted(option)})") for flow, option in options_of(pool.dispatcher).items()]


def needs_collaboration(pools: list[Process]) -> bool:
    return len(pools) > 1 or any(start.has_sender for start, _ in entries_of(pools[0]))


def collaboration(context: ImportContext, name: str) -> WorkflowText:
    """Writes the outer workflow. A pool begins with the case, or anew at each message to its start event."""
    model = context.model
    names = UniqueNames(("here",))
    text = WorkflowText(name)
    tasks = {pool: names.name(pool.label, "pool") for pool in model.pools}
    first: list[str] = []
    signal_rules: list[str] = []
    for row, (pool, task) in enumerate(tasks.items()):
        entries = entries_of(pool)
        unprompted = [(start, arguments) for start, arguments in entries if not start.has_sender]
        first += [task + arguments for _, arguments in unprompted[:1]]
        model.left_out += [
            start.note("a case begins at another start event of its pool") for start, _ in unprompted[1:]
        ]
        for start, arguments in entries:
            if start.has_sender:
                text.gates[1 + len(signal_rules), ()] = Point(_ROW, row * _ROW)
                signal_rules.append(f"signal {quoted(start.awaits)} enables {task}{arguments}")
        text.centres[task] = Point(2 * _ROW, row * _ROW)
    if not first:  # each waits for another, so one has to be taken as prompted from outside
        first = [tasks[model.pools[0]] + entries_of(model.pools[0])[0][1]]
    top = next(centre.y for task, centre in text.centres.items() if task == first[0].partition("(")[0])
    text.centres |= {"start": Point(0, top), "end": Point(3 * _ROW, top)}
    text.lines = [
        f"workflow {name}{_labelled(model.label, name)} {{",
        *(f"task {task}{_labelled(pool.label, task)} = {context.workflows[pool]}" for pool, task in tasks.items()),
        "",
        f"start enables {', '.join(first)}",
        *signal_rules,
        *(f"{task} enables end" for task in tasks.values()),
        "}",
    ]
    return text


def _labelled(label: str, name: str) -> str:
    return f" {quoted(label)}" if label and label != name else ""
