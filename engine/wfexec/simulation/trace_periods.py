"""Works out, from the events of a trace, when activations were interrupted, blocked or being set up."""

from collections import defaultdict

from wfexec.kernel.recording.statistics import TraceEntry
from wfexec.simulation.trace import Period, PeriodKind


class PeriodRecorder:
    def __init__(self) -> None:
        self._periods: list[Period] = []
        self._latest: dict[tuple[int, PeriodKind], Period] = {}  # by span and kind
        self._setup_left: dict[int, float] = {}  # for each span that is interrupted now
        self._held_back: dict[int, list[int]] = defaultdict(list)  # spans, by the activation that blocks for them

    @property
    def periods(self) -> list[Period]:
        return [period for period in self._periods if period.ended != period.began]

    def see(self, span: int, entry: TraceEntry) -> None:
        """Takes an event of the activation with this span, other than a change of its state."""
        time = entry.time
        match entry.event:
            case "set-up" if span in self._setup_left:
                self._setup_left[span] = entry.data["takes"] or self._setup_left[span]
            case "set-up":
                self._begin(span, "setting up", time, time + entry.data["takes"])
            case "interrupted":
                self._setup_left.setdefault(span, self._end(span, "setting up", time))
                self._end(span, "paused", time)
                self._begin(span, "queued again" if entry.data["queued"] else "paused", time, cause=entry.data["cause"])
            case "interruption ended":
                self._end(span, "queued again", time)
                self._end(span, "paused", time)
                self._begin(span, "setting up", time, time + self._setup_left.pop(span, 0))
            case "blocked":
                self._begin(span, "blocked", time)
            case "held back":
                self._end(span, "held back", time)
                self._begin(span, "held back", time)
                self._held_back[entry.data["at"]].append(span)
            case "unblocked":
                self._end(span, "blocked", time)
                for waiting in self._held_back.pop(entry.activation, ()):
                    self.see_start(waiting, time)

    def see_start(self, span: int, time: float) -> None:
        self._end(span, "held back", time)

    def see_end(self, span: int, time: float) -> None:
        """Ends all of a span's periods but its blocking, which comes after the work."""
        for kind in ("held back", "queued again", "paused", "setting up"):
            self._end(span, kind, time)

    def _begin(self, span: int, kind: PeriodKind, began: float, ended: float | None = None, cause: str = "") -> None:
        period = self._latest[span, kind] = Period(span, kind, began, ended, cause)
        self._periods.append(period)

    def _end(self, span: int, kind: PeriodKind, time: float) -> float:
        """Ends the span's period of this kind if one is under way, and returns how much longer it was to last."""
        period = self._latest.pop((span, kind), None)
        if period is None or (period.ended is not None and period.ended <= time):
            return 0
        left = 0 if period.ended is None else period.ended - time
        period.ended = time
        return left
