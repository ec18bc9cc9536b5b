"""Words the warnings that a reader needs before trusting a scenario's figures."""

from collections import Counter
from collections.abc import Iterator, Sequence

from wfexec.simulation.calendars import level_at
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.tally import ReplicationTally
from wfsl.model.weeks import DAY
from wfsl.problems import counted, listing

_NOTABLE_SHARE_OF_WAITING = 0.1
NOTABLE_SHARE_INSIDE = 0.02


def replication_warnings(experiment: Experiment, tallies: Sequence[ReplicationTally]) -> Iterator[str]:
    cases = sum((tally.cases for tally in tallies), Counter[str]())
    if not any(tally.cycle_time.count for tally in tallies):
        yield f"no case {'that came after the warm-up ' if any(tally.warmup for tally in tallies) else ''}has finished"
    elif cases["unfinished"]:
        yield f"{counted(cases['unfinished'], 'case')} never ended, and times and measures leave those slow ones out"
    yield from _fault_warnings(tallies)
    for measure in experiment.scenario.measures:
        absent = sum(tally.measures[measure.name].absent for tally in tallies)
        if absent and absent == sum(tally.cycle_time.count + tally.cases["measured failed"] for tally in tallies):
            yield f"no case had what the measure `{measure.name}` reads"
    yield from dict.fromkeys(warning for tally in tallies for warning in tally.warnings)
    if experiment.closes and experiment.scenario.prices and cases["inside"] > NOTABLE_SHARE_INSIDE * cases["arrived"]:
        yield (
            f"{cases['inside'] / cases['arrived']:.0%} of the cases are finished after the `length`, and that work is "
            "in no cost or overtime; to pay for it, end the arrivals with opening hours and lengthen the `length`"
        )
    if table := experiment.replay:
        yield from table.notes
        length = experiment.length
        if length is not None and (late := sum(time >= length for time in table.times)):
            yield (
                f"{late:,} of the {len(table.times):,} arrivals in the table are left out, since they come after the "
                "`length`; lengthen or remove it to measure them all"
            )
        elif experiment.cases and experiment.cases < len(table.times) and experiment.demand >= 1:
            yield (
                f"the arrivals stop after {counted(experiment.cases, 'case')}, and the table has {len(table.times):,}; "
                "remove `cases` to measure them all"
            )
    if table and experiment.scenario.openings:
        is_open = experiment.week().is_open
        if closed := sum(not level_at(is_open, time + experiment.first_weekday * DAY) for time in table.times):
            yield f"{closed:,} of the {len(table.times):,} arrivals in the table are left out, since it is closed then"


def off_duty_warnings(experiment: Experiment, shares: dict[str, float]) -> Iterator[str]:
    """Warns if much waiting happens while nobody is on duty. `shares` are of all waiting, by resource."""
    if (total := min(1.0, sum(shares.values()))) < _NOTABLE_SHARE_OF_WAITING:
        return
    names = [name for name, share in shares.items() if share >= _NOTABLE_SHARE_OF_WAITING * total]
    if experiment.scenario.openings and any(
        task.batch and not task.batch.within for task in experiment.program.all_tasks
    ):
        fix = (
            "let the shifts cover the opening hours, and give each `batch` a `within`, or its last cases stay overnight"
        )
    elif experiment.scenario.openings:
        fix = "let the shifts cover the opening hours up to closing time"
    else:
        fix = "if that is not so, add opening hours: `open from … to … then serve`, or `then send home`"
    yield (
        f"{total:.0%} of all waiting happens while no {listing(names, 'or')} is on duty, since those in the queue "
        f"wait for the next shift; {fix}"
    )


def _fault_warnings(tallies: Sequence[ReplicationTally]) -> Iterator[str]:
    for kind in dict.fromkeys(kind for tally in tallies for kind in tally.faults):
        own = [tally.faults[kind] for tally in tallies if kind in tally.faults]
        failed = counted(sum(count for count, _ in own), "case")
        yield f"{failed} failed with `{kind}`, which the cycle time leaves out; the first: {own[0][1]}"
    later = {kind: message for tally in reversed(tallies) for kind, message in tally.later_faults.items()}
    for kind, message in later.items():
        if not any(kind in tally.faults for tally in tallies):
            yield f"cases failed after the end with `{kind}`, which the cycle time leaves out; the first: {message}"
