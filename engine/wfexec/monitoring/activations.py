"""Gathers a task's events into its activations."""

from wfexec.kernel.messages import REPAIR_EVENTS, Event, Fault, Phase
from wfexec.monitoring.reports import Activation, Attempt
from wfexec.monitoring.slips import add_to_slips
from wfexec.store.record import Record
from wfexec.task_paths import covers, with_addresses
from wfsl.model.paths import without_indices

_KINDS = ("state", "whole", "attempt", *REPAIR_EVENTS, "question", "answer", "again")


def activations_of(record: Record, path: str) -> tuple[list[Activation], list[Activation]]:
    """Those that do the work, and the wholes of a `for each` task."""
    task = without_indices(path)
    workers: dict[int | None, Activation] = {}
    wholes: dict[int | None, Activation] = {}
    latest_whole: Activation | None = None
    for event, address in with_addresses(record.events(kinds=_KINDS, task=task)):
        if event.task != task:
            continue
        found = wholes if event.kind == "whole" else workers
        if event.kind == "attempt":
            key, site, folder = (event.data[name] for name in ("key", "site", "folder"))
            found[event.activation].attempts.append(Attempt(key, site, folder))
        elif event.kind not in ("state", "whole"):
            if one := workers.get(event.activation):
                _note(one, event, record.started + event.time)
        elif event.activation in found:
            _move(found[event.activation], event, record.started + event.time)
        else:
            # What all copies share is journalled with their whole, just before them.
            shared = latest_whole.inputs if latest_whole and found is workers else {}
            inputs = shared | event.data.get("inputs", {})
            new = Activation(address, event.state or "", Phase.QUEUED, inputs, record.started + event.time)
            new.history.append((new.enabled, new.state, new.phase))
            found[event.activation], latest_whole = new, new if found is wholes else latest_whole
    return _at(path, workers), _at(path, wholes)


def _at(path: str, activations: dict[int | None, Activation]) -> list[Activation]:
    return [activation for activation in activations.values() if covers(path, activation.path)]


def _note(activation: Activation, event: Event, moment: float) -> None:
    add_to_slips(activation.slips, event, moment)
    if event.kind == "again":
        activation.state, activation.ended, activation.fault = activation.history[0][1], None, None
    if event.phase and event.phase != activation.phase:
        activation.phase = event.phase
        activation.history.append((moment, activation.state, activation.phase))


def _move(activation: Activation, event: Event, moment: float) -> None:
    activation.state, activation.phase = event.state or "", event.phase or ""
    activation.history.append((moment, activation.state, activation.phase))
    if activation.phase in Phase.FINAL:
        activation.ended = moment
        activation.outputs = event.data.get("outputs", {})
        activation.fault = Fault.from_json(event.data["fault"]) if "fault" in event.data else None
    else:
        activation.started, activation.ended, activation.fault = activation.started or moment, None, None
