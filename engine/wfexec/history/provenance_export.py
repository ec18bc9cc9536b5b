"""Exports a run's provenance for other tools, as W3C PROV-JSON, an XES event log (IEEE 1849) or a CSV table."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from urllib.parse import quote
from xml.etree import ElementTree

from wfexec.history.activation_records import ActivationRecord
from wfexec.history.event_text import format_software
from wfexec.history.provenance import Provenance, ValueId
from wfexec.kernel.messages import Phase
from wfexec.spreadsheets import escape_cell
from wfsl.values import Values, as_text, json_text

_XES_EXTENSIONS = {"concept": "Concept", "time": "Time", "lifecycle": "Lifecycle", "org": "Organizational"}
_XES_ENDINGS = {Phase.SUCCEEDED: "complete", Phase.FAILED: "ate_abort", Phase.CANCELLED: "ate_abort"}
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def as_prov(provenance: Provenance) -> bytes:
    """Returns PROV-JSON with an activity for each activation, and an entity for each of their inputs and outputs."""
    document: dict[str, Values] = defaultdict(dict)
    document["prefix"] = {"wf": "urn:wfstudio:", "run": f"urn:wfstudio:run:{provenance.stored_run.id}:"}
    document["agent"]["wf:wfexec"] = {"prov:type": _qualified("prov:SoftwareAgent")}

    def relate(relation: str, **ends: str) -> None:
        document[relation][f"_:{relation}{len(document[relation])}"] = {
            f"prov:{role}": end for role, end in ends.items()
        }

    value_ids: list[ValueId] = []
    for activation in provenance.activations.values():
        agent = f"wf:person-{quote(activation.person, safe='')}" if activation.person else "wf:wfexec"
        document["agent"].setdefault(agent, {"prov:type": _qualified("prov:Person"), "prov:label": activation.person})
        document["activity"][f"run:task-{activation.id}"] = _activity(activation)
        relate("wasAssociatedWith", activity=f"run:task-{activation.id}", agent=agent)
        value_ids += [
            *(("input", activation.id, name) for name in activation.inputs),
            *(("output", activation.id, name) for name in activation.outputs),
        ]
    known = provenance.closure(value_ids)
    for value_id, origin in zip(known, provenance.trace(value_ids), strict=True):
        entity = _entity(value_id)
        document["entity"][entity] = {"prov:label": origin.name} | (
            {"prov:value": as_text(origin.value)} if origin.has_value else {}
        )
        if value_id[1] in provenance.activations and value_id[0] != "signal":
            relate(
                "used" if value_id[0] == "input" else "wasGeneratedBy",
                activity=f"run:task-{value_id[1]}",
                entity=entity,
            )
        for index in origin.sources:
            relate("wasDerivedFrom", generatedEntity=entity, usedEntity=_entity(known[index]))
    return json_text(document, indent=1).encode()


def _activity(activation: ActivationRecord) -> Values:
    times = {"prov:startTime": activation.started, "prov:endTime": activation.ended}
    more: Values = {
        "wf:site": "".join(activation.sites[-1:]),
        "wf:software": format_software(activation.software),
        "wf:peakMemory": activation.peak_memory,
        "wf:repair": activation.repair,
        "wf:reusedFrom": activation.reused_from,
        "wf:state": activation.state,
        "wf:fault": activation.fault and activation.fault["kind"],
        "wf:standIn": activation.is_stand_in,
    }
    known = {name: _format_time(time) for name, time in times.items() if time is not None}
    return {"prov:label": activation.path} | known | {name: text for name, text in more.items() if text}


def _entity(value_id: ValueId) -> str:
    return "run:" + "-".join(quote(str(part), safe="") for part in value_id if part != "")


def _qualified(name: str) -> Values:
    return {"$": name, "type": "prov:QUALIFIED_NAME"}


def as_xes(provenance: Provenance) -> bytes:
    """Returns an XES log with the run as its only trace, and the scheduling, start and end of each activation."""
    log = ElementTree.Element("log", {"xes.version": "1849-2016", "xmlns": "http://www.xes-standard.org/"})
    for prefix, name in _XES_EXTENSIONS.items():
        ElementTree.SubElement(
            log, "extension", name=name, prefix=prefix, uri=f"http://www.xes-standard.org/{prefix}.xesext"
        )
    ElementTree.SubElement(log, "classifier", name="Activity", keys="concept:name")
    trace = ElementTree.SubElement(
        _add_attributes(log, {"concept:name": provenance.stored_run.workflow, "lifecycle:model": "standard"}), "trace"
    )
    _add_attributes(trace, {"concept:name": provenance.stored_run.id})
    moments = [
        (time, activation.id, order, transition, activation)
        for activation in _task_activations(provenance)
        for order, (time, transition) in enumerate(
            [
                (activation.enabled, "schedule"),
                (activation.started, "start"),
                (activation.ended, _final_transition(activation)),
            ]
        )
        if time is not None
    ]
    for time, _, _, transition, activation in sorted(moments, key=lambda moment: moment[:3]):
        texts = {
            "concept:name": activation.task,
            "concept:instance": str(activation.id),
            "lifecycle:transition": transition,
            "path": activation.path,
            "org:resource": activation.person or "".join(activation.sites[-1:]),
            "state": "" if transition in ("schedule", "start") else activation.state,
            "stand_in": "true" if activation.is_stand_in else "",
        }
        event = _add_attributes(ElementTree.SubElement(trace, "event"), texts)
        ElementTree.SubElement(event, "date", key="time:timestamp", value=_format_time(time))
    ElementTree.indent(log)
    content: bytes = ElementTree.tostring(log, "utf-8", xml_declaration=True)
    return content


def _final_transition(activation: ActivationRecord) -> str:
    return "withdraw" if activation.started is None else _XES_ENDINGS.get(activation.phase, "unknown")


def _add_attributes(element: ElementTree.Element, texts: dict[str, str]) -> ElementTree.Element:
    for key, text in texts.items():
        if text:
            ElementTree.SubElement(element, "string", key=key, value=_NOT_IN_XML.sub("\ufffd", text))
    return element


def as_csv(provenance: Provenance) -> bytes:
    """Returns a table with a row for each activation. It has a byte-order mark, by which spreadsheets know UTF-8."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(_COLUMNS)
    for activation in _task_activations(provenance):
        table.writerow(escape_cell(column(provenance, activation)) for column in _COLUMNS.values())
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _task_activations(provenance: Provenance) -> list[ActivationRecord]:
    return [activation for activation in provenance.activations.values() if activation.id and activation.copies is None]


def _format_time(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")


_COLUMNS: dict[str, Callable[[Provenance, ActivationRecord], object]] = {
    "run": lambda provenance, _: provenance.stored_run.id,
    "task": lambda _, activation: activation.task,
    "path": lambda _, activation: activation.path,
    "state": lambda _, activation: activation.state,
    "enabled": lambda _, activation: _format_time(activation.enabled),
    "started": lambda _, activation: activation.started and _format_time(activation.started),
    "ended": lambda _, activation: activation.ended and _format_time(activation.ended),
    "seconds": lambda _, activation: (
        activation.started and activation.ended and round(activation.ended - activation.started, 6)
    ),
    "attempts": lambda _, activation: len(activation.sites),
    "site": lambda _, activation: "".join(activation.sites[-1:]),
    "person": lambda _, activation: activation.person,
    "inputs": lambda _, activation: as_text(activation.inputs),
    "outputs": lambda _, activation: as_text(activation.outputs),
    "fault": lambda _, activation: activation.fault and activation.fault["kind"],
    "message": lambda _, activation: activation.fault and activation.fault["message"],
    "repair": lambda _, activation: activation.repair,
    "reused_from": lambda _, activation: activation.reused_from,
    "stand_in": lambda _, activation: activation.is_stand_in,
    "title": lambda _, activation: activation.title,
    "peak_memory": lambda _, activation: activation.peak_memory,
    "software": lambda _, activation: format_software(activation.software),
}
EXPORTS = {".prov.json": as_prov, ".xes": as_xes, ".csv": as_csv}
