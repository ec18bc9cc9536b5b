"""Gathers repair events into routing slips, and tells which results came from repairs."""

from collections.abc import Iterable

from wfexec.history.reports import Repair, Slip, Stop
from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import Event
from wfsl.syntax.literals import format_duration, format_setting
from wfsl.values import Values


def add_to_slips(slips: list[Slip], event: Event, moment: float) -> None:
    """Updates an activation's slips with one of its `REPAIR_EVENTS`, or with an answer."""
    data = event.data
    if event.kind == "fault":
        slips.append(Slip(Fault.from_json(data["fault"]), moment))
    elif not slips:
        return
    elif event.kind == "remedy":
        if slips[-1].remedy:  # that one could not be carried out
            slips.append(Slip(slips[-1].fault, moment))
        _add_remedy(slips[-1], data)
    elif event.kind == "step":
        stop = slips[-1].stops[data["position"]]
        stop.reached = moment
        stop.note = _format_step_note(event)
    elif event.kind == "answer" and "by" in data and slips[-1].outcome is None:
        for stop in (stop for stop in slips[-1].stops if stop.text.lower() == "ask"):
            stop.note = " ".join(
                filter(None, [f"{data['by'] or 'a person'} chose to {data['action']}", format_settings(data["values"])])
            )
    elif event.kind == "outcome" and slips[-1].remedy and slips[-1].outcome is None:
        _close(slips[-1], data, moment)


def _add_remedy(slip: Slip, data: Values) -> None:
    if "objection" in data:
        slip.passed_over.append((data["remedy"], data["objection"]))
    else:
        slip.remedy = data["remedy"]
        slip.place = data["place"]
        slip.use = data["use"]
        slip.budget = data["budget"]
        slip.stops = [Stop(text) for text in data["slip"]]


def _close(slip: Slip, data: Values, moment: float) -> None:
    slip.outcome = data["result"]
    slip.ended = moment
    slip.reason = data.get("reason", "")
    checks = [stop.text for stop in slip.stops if stop.text.startswith("check ")]
    failed = f"check {data['fault']['kind']}" if "fault" in data else ""
    up_to_failure = checks[: checks.index(failed) + 1] if failed in checks else []
    tried = checks if slip.outcome == "cured" else up_to_failure
    for stop in slip.stops:
        stop.reached = moment if stop.text in tried else stop.reached


def _format_step_note(event: Event) -> str:
    data = event.data
    if "until" in data:
        pause = format_duration(data["until"] - event.time)
        if data["step"].lower() == "retry":
            return f"after {pause}, as the service asked"
        return "" if pause in data["step"] else f"for {pause}"
    return f"to {data['site']}" if "site" in data else format_settings(data.get("values", {}))


def format_settings(values: Values) -> str:
    return ", ".join(f"{name} = {format_setting(name, value, 60)}" for name, value in values.items())


def repairs_in(outcomes: Iterable[Event], workflow: str) -> list[Repair]:
    """Returns a `Repair` for each activation whose result came from a repair, or from a remembered one."""
    found: dict[int | None, Repair] = {}
    for event in outcomes:
        if (data := event.data)["result"] in ("cured", "remembered"):
            before = found.get(event.activation)
            faults = (*(before.faults if before else ()), *data.get("faults", ()))
            source = data.get("source") or (before.source if before else None)
            found[event.activation] = Repair(data["path"] or workflow, faults, data["altered"], source)
        elif data["result"] == "unrecoverable":
            found.pop(event.activation, None)
    return [repair for repair in found.values() if repair.faults or repair.altered]
