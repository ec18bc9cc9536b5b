"""Refuses hours after midnight that name the days on which their nights begin, and so miss one of those nights."""

from collections.abc import Sequence
from dataclasses import replace

from wfexec.errors import Refusal
from wfsl.model.scenarios import ArrivalTable, Scenario
from wfsl.model.weeks import DAY, TimeWindow, format_days


def require_clear_nights(scenario: Scenario) -> None:
    """Checks each break against the shifts of its resource, and each stream of arrivals against the opening hours."""
    for line in (line for line in scenario.shifts if line.kind == "break"):
        own = (shift for shift in scenario.shifts if shift.resource.name == line.resource.name)
        _require_own_days(line.at.text, line.window, [shift.window for shift in own if shift.kind != "break"], "shift")
    for stream in (line for line in scenario.arrivals if not isinstance(line, ArrivalTable)):
        _require_own_days(stream.at.text, stream.window, [line.window for line in scenario.openings], "opening hours")


def _require_own_days(text: str, inner: TimeWindow, outers: Sequence[TimeWindow], name: str) -> None:
    """Refuses a window that lies outside all the outer ones on some day, and would lie in that day's night."""
    nights = [outer for outer in outers if inner.opens < outer.opens + outer.length - DAY]
    following = tuple(sorted((day + 1) % 7 for day in inner.days))
    if set(following) == set(inner.days):
        return
    for day in inner.days:
        is_meant_for_night = any(day in night.days for night in nights)
        if is_meant_for_night and not any(_overlap(replace(inner, days=(day,)), outer) for outer in outers):
            doubt = f"`{text}` falls outside the {name} on `{format_days((day,))}`, as it names calendar days"
            fix = f"for the nights that begin on those days, write `on {format_days(following)}`"
            raise Refusal(f"{doubt}; {fix}; otherwise leave that day out")


def _overlap(one: TimeWindow, other: TimeWindow) -> bool:
    return any(begin < until and since < end for begin, end in one.spans() for since, until in other.spans())
