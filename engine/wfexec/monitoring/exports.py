"""A run's provenance for other tools: W3C PROV-JSON, an XES event log (IEEE 1849), and a table."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from urllib.parse import quote
from xml.etree import ElementTree

from wfexec.kernel.messages import Phase
from wfexec.monitoring.provenance import Fact, Provenance
from wfexec.monitoring.works import Work
from wfexec.spreadsheets import as_cell
from wfsl.values import Values, as_text, json_text

_XES_EXTENSIONS = {"concept": "Concept", "time": "Time", "lifecycle": "Lifecycle", "org": "Organizational"}
_XES_ENDINGS = {Phase.SUCCEEDED: "complete", Phase.FAILED: "ate_abort", Phase.CANCELLED: "ate_abort"}
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def as_prov(provenance: Provenance) -> bytes:
    """An activity for each activation, and an entity for each value that went into or came out of one."""
    document: dict[str, Values] = defaultdict(dict)
    document["prefix"] = {"wf": "urn:wfstudio:", "run": f"urn:wfstudio:run:{provenance.record.id}:"}
    document["agent"]["wf:wfexec"] = {"prov:type": _qualified("prov:SoftwareAgent")}

    def relate(relation: str, **ends: str) -> None:
        document[relation][f"_:{relation}{len(document[relation])}"] = {
            f"prov:{role}": one for role, one in ends.items()
        }

    facts: list[Fact] = []
    for work in provenance.works.values():
        agent = f"wf:person-{quote(work.person, safe='')}" if work.person else "wf:wfexec"
        document["agent"].setdefault(agent, {"prov:type": _qualified("prov:Person"), "prov:label": work.person})
        document["activity"][f"run:task-{work.id}"] = _activity(work)
        relate("wasAssociatedWith", activity=f"run:task-{work.id}", agent=agent)
        facts += [
            *(("input", work.id, name) for name in work.inputs),
            *(("output", work.id, name) for name in work.outputs),
        ]
    for fact, origin in zip(known := provenance.closure(facts), provenance.trace(facts), strict=True):
        entity = _entity(fact)
        document["entity"][entity] = {"prov:label": origin.name} | (
            {"prov:value": as_text(origin.value)} if origin.has_value else {}
        )
        if fact[1] in provenance.works and fact[0] != "signal":
            relate("used" if fact[0] == "input" else "wasGeneratedBy", activity=f"run:task-{fact[1]}", entity=entity)
        for place in origin.sources:
            relate("wasDerivedFrom", generatedEntity=entity, usedEntity=_entity(known[place]))
    return json_text(document, indent=1).encode()


def _activity(work: Work) -> Values:
    times = {"prov:startTime": work.started, "prov:endTime": work.ended}
    more: Values = {"wf:site": "".join(work.sites[-1:]), "wf:repair": work.repair, "wf:reusedFrom": work.reused_from}
    more |= {"wf:state": work.state, "wf:fault": work.fault and work.fault["kind"], "wf:standIn": work.is_stand_in}
    known = {name: _moment(time) for name, time in times.items() if time is not None}
    return {"prov:label": work.path} | known | {name: text for name, text in more.items() if text}


def _entity(fact: Fact) -> str:
    return "run:" + "-".join(quote(str(part), safe="") for part in fact if part != "")


def _qualified(name: str) -> Values:
    return {"$": name, "type": "prov:QUALIFIED_NAME"}


def as_xes(provenance: Provenance) -> bytes:
    """One trace, the run, with the scheduling, the start and the end of each activation."""
    log = ElementTree.Element("log", {"xes.version": "1849-2016", "xmlns": "http://www.xes-standard.org/"})
    for prefix, name in _XES_EXTENSIONS.items():
        ElementTree.SubElement(
            log, "extension", name=name, prefix=prefix, uri=f"http://www.xes-standard.org/{prefix}.xesext"
        )
    ElementTree.SubElement(log, "classifier", name="Activity", keys="concept:name")
    trace = ElementTree.SubElement(
        _described(log, {"concept:name": provenance.record.workflow, "lifecycle:model": "standard"}), "trace"
    )
    _described(trace, {"concept:name": provenance.record.id})
    moments = [
        (time, work.id, order, transition, work)
        for work in _activations(provenance)
        for order, (time, transition) in enumerate(
            [(work.enabled, "schedule"), (work.started, "start"), (work.ended, _ending(work))]
        )
        if time is not None
    ]
    for time, _, order, transition, work in sorted(moments, key=lambda moment: moment[:3]):
        texts = {
            "concept:name": work.task,
            "concept:instance": str(work.id),
            "lifecycle:transition": transition,
            "path": work.path,
        }
        texts |= {"org:resource": work.person or "".join(work.sites[-1:]), "state": work.state * (order == 2)}
        texts |= {"stand_in": "true" * work.is_stand_in}
        event = _described(ElementTree.SubElement(trace, "event"), texts)
        ElementTree.SubElement(event, "date", key="time:timestamp", value=_moment(time))
    ElementTree.indent(log)
    content: bytes = ElementTree.tostring(log, "utf-8", xml_declaration=True)
    return content


def _ending(work: Work) -> str:
    return "withdraw" if work.started is None else _XES_ENDINGS.get(work.phase, "unknown")


def _described(element: ElementTree.Element, texts: dict[str, str]) -> ElementTree.Element:
    for key, text in texts.items():
        if text:
            ElementTree.SubElement(element, "string", key=key, value=_NOT_IN_XML.sub("\ufffd", text))
    return element


def as_csv(provenance: Provenance) -> bytes:
    """A row for each activation. With a byte-order mark, by which spreadsheets know UTF-8."""
    table = csv.writer(text := io.StringIO())
    table.writerow(_COLUMNS)
    for work in _activations(provenance):
        table.writerow(as_cell(column(provenance, work)) for column in _COLUMNS.values())
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _activations(provenance: Provenance) -> list[Work]:
    return [work for work in provenance.works.values() if work.id and work.copies is None]


def _moment(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")


_COLUMNS: dict[str, Callable[[Provenance, Work], object]] = {
    "run": lambda provenance, _: provenance.record.id,
    "task": lambda _, work: work.task,
    "path": lambda _, work: work.path,
    "state": lambda _, work: work.state,
    "enabled": lambda _, work: _moment(work.enabled),
    "started": lambda _, work: work.started and _moment(work.started),
    "ended": lambda _, work: work.ended and _moment(work.ended),
    "seconds": lambda _, work: work.started and work.ended and round(work.ended - work.started, 6),
    "attempts": lambda _, work: len(work.sites),
    "site": lambda _, work: "".join(work.sites[-1:]),
    "person": lambda _, work: work.person,
    "inputs": lambda _, work: as_text(work.inputs),
    "outputs": lambda _, work: as_text(work.outputs),
    "fault": lambda _, work: work.fault and work.fault["kind"],
    "message": lambda _, work: work.fault and work.fault["message"],
    "repair": lambda _, work: work.repair,
    "reused_from": lambda _, work: work.reused_from,
    "stand_in": lambda _, work: work.is_stand_in,
}
EXPORTS = {".prov.json": as_prov, ".xes": as_xes, ".csv": as_csv}
