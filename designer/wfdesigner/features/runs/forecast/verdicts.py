"""Turns the engine's prediction into a forecast for each card, those of compound tasks included."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import wfexec
from wfdesigner.canvas.card_overlays import Forecast
from wfdesigner.features.runs.status.reuse_sections import format_reason
from wfdesigner.widgets.basic import sentence
from wfexec import internal_api
from wfsl.problems import counted

_MOST_REASONS = 6
_MAY_RUN = "Run with Reuse may run it. That depends on work before it, which is not done yet."


def forecasts_of(prediction: "internal_api.Prediction") -> dict[str, Forecast]:
    """Returns the forecasts by task path. A task that has no work to reuse, or that no run would reach, has none."""
    reuse = wfexec.Reuse.of(prediction.decisions)
    reused = Counter[str]()
    repeats = defaultdict[str, list[wfexec.Repeat]](list)
    for task, count in reuse.taken.items():
        reused.update(dict.fromkeys(_at_and_around(task), count))
    for repeat in reuse.again:
        for path in _at_and_around(repeat.task):
            repeats[path].append(repeat)
    maybe = {path for task in prediction.maybe for path in _at_and_around(task)}
    forecasts = {path: _reused(count) for path, count in reused.items()}
    forecasts |= dict.fromkeys(maybe, Forecast("may run", _MAY_RUN))
    forecasts |= {path: _would_run(path, found, reused[path], path in maybe) for path, found in repeats.items()}
    if (fault := prediction.fault) and fault.task:
        failing = Forecast("would run", sentence(f"Run with Reuse would fail in `{fault.task}`: {fault.message}"))
        forecasts |= dict.fromkeys(_at_and_around(fault.task), failing)
    return forecasts


def _at_and_around(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _reused(count: int) -> Forecast:
    return Forecast("reused", f"Run with Reuse would reuse its {counted(count, 'result') if count > 1 else 'result'}.")


def _would_run(path: str, repeats: "list[wfexec.Repeat]", reused: int, may_run_more: bool) -> Forecast:
    count = sum(repeat.times for repeat in repeats)
    share = f"{count:,} of {count + reused:,}" if reused and not may_run_more else ""
    reasons = [
        format_reason(one.reason, one.times, one.copies or ([] if one.task == path else [one.task]))
        for one in repeats[:_MOST_REASONS]
    ]
    more = [f"And {counted(len(repeats) - len(reasons), 'more reason')}"] if len(repeats) > len(reasons) else []
    heading = f"Run with Reuse would run {f'{share} jobs' if share else 'it'}:"
    return Forecast("would run", "\n".join([heading, *(f"• {line}" for line in (*reasons, *more))]), share)
