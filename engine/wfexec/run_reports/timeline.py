"""Lays out a run's work along its time, in a bounded number of rows and bars however large the run is."""

from dataclasses import dataclass

from wfexec.kernel.messages import Phase
from wfexec.run_reports.run_facts import RunFacts, Work
from wfexec.simulation.charts.axes import round_axis
from wfsl.syntax.literals import format_duration, format_size

REUSED = "reused"  # it takes the place of a phase
_MOST_ROWS = 80
_MOST_ROWS_OF_A_TASK = 24
_SMALLEST_GAP = 0.2  # in percent; bars in one row that are closer than this are drawn as one


@dataclass(slots=True)
class Bar:
    phase: str
    start: float  # in percent of the axis
    end: float


@dataclass(frozen=True, slots=True)
class TimelineRow:
    title: str
    note: str
    bars: list[Bar]


@dataclass(frozen=True, slots=True)
class RunTimeline:
    rows: list[TimelineRow]
    ticks: list[tuple[float, str]]  # each position in percent, with its label


def timeline_of(facts: RunFacts) -> RunTimeline:
    """Gives each activation a row. The tasks that have the most get one row each, until the rest fit."""
    length = max(facts.seconds, 0.001)
    merged: set[str] = set()
    row_count = sum(map(len, facts.work_by_task.values()))
    for task, works in sorted(facts.work_by_task.items(), key=lambda entry: -len(entry[1])):
        if len(works) > 1 and (row_count > _MOST_ROWS or len(works) > _MOST_ROWS_OF_A_TASK):
            merged.add(task)
            row_count -= len(works) - 1
    rows = []
    for task, works in facts.work_by_task.items():
        if task in merged:
            note = format_duration(facts.totals_of(task).seconds)
            rows.append(TimelineRow(f"{task} × {len(works):,}", note, _bars(works, length)))
        else:
            rows += (TimelineRow(work.title, _note_on(work, facts), _bars([work], length)) for work in works)
    axis = round_axis([0, length], "duration", is_tight=True)
    return RunTimeline(rows, [(axis.percent(time), label) for time, label in axis.ticks.items()])


def _note_on(work: Work, facts: RunFacts) -> str:
    if work.is_reused:
        return REUSED
    time = "" if work.started is None else format_duration(facts.seconds_of(work))
    time += f", {format_size(work.peak_memory)}" if work.peak_memory else ""
    return time if work.phase == Phase.SUCCEEDED else f"{time} {work.phase}".strip()


def _bars(works: list[Work], length: float) -> list[Bar]:
    """Returns the bars in the order in which they are painted, so that nothing hides a failure."""
    spans: dict[str, list[tuple[float, float]]] = {Phase.QUEUED: []}
    for work in works:
        end = length if work.ended is None else work.ended
        start = end if work.started is None else work.started
        if start > work.enabled:
            spans[Phase.QUEUED].append((work.enabled, start))
        if work.phase != Phase.QUEUED:
            spans.setdefault(REUSED if work.is_reused else work.phase, []).append((start, end))
    bars: list[Bar] = []
    for phase in sorted(spans, key=lambda phase: phase == Phase.FAILED):
        for start, end in sorted(spans[phase]):
            bar = Bar(phase, 100 * start / length, 100 * end / length)
            if bars and bars[-1].phase == phase and bar.start - bars[-1].end < _SMALLEST_GAP:
                bars[-1].end = max(bars[-1].end, bar.end)
            else:
                bars.append(bar)
    return bars
