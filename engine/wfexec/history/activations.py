"""Gathers a task's events into its activations."""

from dataclasses import replace

from wfexec.history.reports import Activation, Attempt
from wfexec.history.routing_slips import add_to_slips
from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import INTERRUPTION_EVENTS, REPAIR_EVENTS, Event, Phase
from wfexec.store import schema
from wfexec.store.stored_run import StoredRun
from wfexec.task_paths import covers, with_indexed_paths
from wfsl.model.paths import without_indices
from wfsl.values import Values

_KINDS = ("state", "whole", "attempt", "usage", *REPAIR_EVENTS, "question", "answer", "again", *INTERRUPTION_EVENTS)


def activations_of(stored_run: StoredRun, path: str) -> tuple[list[Activation], list[Activation]]:
    """Returns a task's activations in two lists: those that do the work, and the parents of `for each` copies."""
    task = without_indices(path)
    working: dict[int | None, Activation] = {}
    parents: dict[int | None, Activation] = {}
    latest_parent: Activation | None = None
    for event, indexed_path, title in with_indexed_paths(stored_run.events(kinds=_KINDS, task=task)):
        if event.task != task:
            continue
        found = parents if event.kind == "whole" else working
        if event.kind == "attempt":
            key, site, folder = (event.data[name] for name in ("key", "site", "folder"))
            found[event.activation].attempts.append(Attempt(key, site, folder))
        elif event.kind == "usage":
            if activation := working.get(event.activation):
                activation.attempts = [_with_usage(attempt, event.data) for attempt in activation.attempts]
        elif event.kind not in ("state", "whole"):
            if activation := working.get(event.activation):
                _apply_repair_event(activation, event, stored_run.started + event.time)
        elif event.activation in found:
            _apply_state_change(found[event.activation], event, stored_run.started + event.time)
        else:
            # The inputs that all copies share are journalled with their parent, just before them.
            shared = latest_parent.inputs if latest_parent and found is working else {}
            inputs = shared | event.data.get("inputs", {})
            new = Activation(indexed_path, event.state or "", Phase.QUEUED, inputs, stored_run.started + event.time)
            new.title = title
            new.history.append((new.enabled, new.state, new.phase))
            found[event.activation] = new
            if found is parents:
                latest_parent = new
    return _at_path(path, working), _at_path(path, parents)


def failures_of(stored_run: StoredRun) -> dict[str, Fault]:
    """Returns, by title, the fault of each task that has failed by itself and has not succeeded since."""
    events = schema.events.c
    is_wanted = (events.kind == "again") | ((events.kind == "state") & (events.phase == Phase.FAILED))
    failed: dict[int | None, Event] = {}
    for event in stored_run.event_page(0, None, is_wanted):
        if event.kind == "again":
            failed.pop(event.activation, None)
        elif event.data.get("fault", {}).get("task") == event.task:
            failed[event.activation] = event
    faults = ((event.data.get("title") or event.task, event.data["fault"]) for event in failed.values())
    return {str(title): Fault.from_json(fault) for title, fault in faults}


def _with_usage(attempt: Attempt, usage: Values) -> Attempt:
    if attempt.key != usage["key"]:
        return attempt
    return replace(attempt, seconds=usage["seconds"], peak_memory=usage.get("peak_memory"))


def _at_path(path: str, activations: dict[int | None, Activation]) -> list[Activation]:
    return [activation for activation in activations.values() if covers(path, activation.path, activation.title)]


def _apply_repair_event(activation: Activation, event: Event, moment: float) -> None:
    add_to_slips(activation.slips, event, moment)
    if event.kind == "again":
        activation.state = activation.history[0][1]
        activation.ended = None
        activation.fault = None
    if event.phase and event.phase != activation.phase:
        activation.phase = event.phase
        activation.history.append((moment, activation.state, activation.phase))


def _apply_state_change(activation: Activation, event: Event, moment: float) -> None:
    activation.state = event.state or ""
    activation.phase = event.phase or ""
    activation.history.append((moment, activation.state, activation.phase))
    if activation.phase in Phase.FINAL:
        activation.ended = moment
        activation.outputs = event.data.get("outputs", {})
        activation.fault = Fault.from_json(event.data["fault"]) if "fault" in event.data else None
    else:
        activation.started = activation.started or moment
        activation.ended = None
        activation.fault = None
