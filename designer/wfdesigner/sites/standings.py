"""How each site stands, by the run on show and by the tests that the user has asked for."""

from collections import Counter
from time import localtime, strftime
from typing import NamedTuple

from wfdesigner.running.loads import Load
from wfdesigner.running.monitor import Monitor
from wfdesigner.sites.roster import Roster
from wfdesigner.sites.tester import Test, Tester
from wfdesigner.sites.wording import description_of, icon_of
from wfdesigner.widgets import sentence
from wfsl import Program
from wfsl.model.program import BUILT_IN_SITES
from wfsl.model.sites import THREADS, SiteSpec


class Health(NamedTuple):
    word: str
    phase: str | None  # for its colour
    detail: str = ""


class Standing(NamedTuple):
    name: str
    icon: str
    description: str
    health: Health
    in_hand: int | None  # None with no run on show
    slots: int
    ended: Counter[str]


_UNKNOWN = Health("Not tested", None)


def standings(roster: Roster, tester: Tester, monitor: Monitor) -> list[Standing]:
    """The declared sites and groups, then the built-in ones, then any that only the run on show knew."""
    program, loads = roster.program, monitor.playhead.tableau.loads.sites
    wanted = {
        roster.destination,
        *loads,
        *(one for name in program.site_names for one in program.sites_within(name)[1:]),
    }
    names = [*program.site_declarations, *(name for name in BUILT_IN_SITES if name != THREADS or name in wanted)]
    gone = [name for name in loads if name not in program.site_names]
    found = [_standing(program, name, tester, monitor) for name in dict.fromkeys(names)]
    return found + [_of_a_former_site(name, monitor) for name in gone]


def health_by(test: Test | None) -> Health:
    if test is None:
        return _UNKNOWN
    if (probe := test.probe) is None:
        return Health("Testing…", "queued", "This can take up to a minute.")
    busy = f"; {probe.busy:,} of {probe.capacity:,} cores busy" if probe.capacity and probe.busy is not None else ""
    detail = f"{sentence(probe.detail).rstrip('.')}{busy}. Tested at {strftime('%H:%M', localtime(test.ended))}."
    word, phase = {True: ("Up", "succeeded"), False: ("Down", "failed"), None: ("Unknown", None)}[probe.is_up]
    return Health(word, phase, detail)


def _standing(program: Program, name: str, tester: Tester, monitor: Monitor) -> Standing:
    members, known = program.members_of(name), monitor.playhead.tableau.loads.sites
    loads = [known.get(site.name, Load()) for site in members]
    healths = [_health(load, tester.latest(site), monitor) for site, load in zip(members, loads, strict=True)]
    health = healths[0] if name in program.sites else _of_a_group(healths)
    ended = sum((load.ended for load in loads), Counter[str]())
    words = description_of(program, name)
    return Standing(
        name, icon_of(program, name), words, health, _in_hand(loads, monitor), _slots(members, monitor), ended
    )


def _of_a_former_site(name: str, monitor: Monitor) -> Standing:
    load = monitor.playhead.tableau.loads.sites[name]
    health, slots = _health(load, None, monitor), _slots([SiteSpec(name, "")], monitor)
    return Standing(name, "site", "Only in the run on show", health, _in_hand([load], monitor), slots, load.ended)


def _is_going(monitor: Monitor) -> bool:
    return monitor.is_live or monitor.playhead.moment is not None


def _in_hand(loads: list[Load], monitor: Monitor) -> int | None:
    return sum(load.in_hand for load in loads) * _is_going(monitor) if monitor.run else None


def _slots(sites: list[SiteSpec], monitor: Monitor) -> int:
    """As the run had them. Sites with none of their own share its jobs."""
    ran = monitor.program.sites if monitor.program else {}
    own = [ran.get(site.name, site).own_slots for site in sites]
    return sum(slots for slots in own if isinstance(slots, int)) + monitor.jobs * (None in own)


def _health(load: Load, test: Test | None, monitor: Monitor) -> Health:
    """The later news counts."""
    run, is_going = monitor.run, _is_going(monitor)
    has_news = run and (load.is_up is not None or (load.in_hand and is_going))
    if not (run and has_news):
        return health_by(test)
    if test and monitor.playhead.moment is None and (not test.probe or test.ended > run.started + load.heard):
        return health_by(test)
    if load.is_up is None:
        return Health("In use", "executing", "Nothing has come back from it yet.")
    if load.is_up:
        return Health("Up" if is_going else "Was up", "succeeded")
    return Health("Down" if is_going else "Was down", "failed", f"{sentence(load.reason).rstrip('.')}.")


def _of_a_group(members: list[Health]) -> Health:
    phases = Counter(health.phase for health in members)
    if phases["queued"]:
        return Health("Testing…", "queued")
    if phases["succeeded"]:
        return Health(f"{phases['succeeded']} of {len(members)} up", "queued" if phases["failed"] else "succeeded")
    if phases["failed"]:
        return Health(f"{phases['failed']} of {len(members)} down", "failed")
    return Health("In use", "executing") if phases["executing"] else _UNKNOWN
