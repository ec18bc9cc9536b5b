"""When the cases of one replication arrive, and with what inputs."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice, repeat, takewhile

from wfexec.kernel.expressions import coercions
from wfexec.refusal import Refusal
from wfexec.simulation.evaluating import Outside
from wfexec.simulation.study import Study
from wfsl import limits
from wfsl.model.scenarios import Gaps
from wfsl.model.weeks import DAY, HOUR, WEEK, Steps
from wfsl.values import Values

_GLIMPSE, _MARGIN = 100_000, 10


def arrivals(study: Study, outside: Outside, rates: Steps) -> Iterator[tuple[float, Values]]:
    times: Iterator[float] = islice(_times(study, outside, rates), study.cases)
    if (length := study.length) is not None:
        times = takewhile(length.__gt__, times)
        times = times if study.replay or study.cases else _within_limit(times, length)
    arguments = [(given.name, outside.drawer(given.value, given.name)) for given in study.scenario.arguments]
    rows = study.replay.inputs if study.replay else repeat({})
    if not arguments:
        return zip(times, rows, strict=False)
    kernel = outside.kernel

    def with_arguments() -> Iterator[tuple[float, Values]]:
        for kernel.now, row in zip(times, rows, strict=False):
            yield kernel.now, {name: draw() for name, draw in arguments} | row

    return with_arguments()


def _times(study: Study, outside: Outside, rates: Steps) -> Iterator[float]:
    match next(iter(study.scenario.arrivals), None):
        case None:
            return repeat(0.0)
        case Gaps() as line:
            return _after_gaps(line, outside)
    return iter(study.replay.times) if study.replay else _at_rates(study, outside, rates)


def _after_gaps(line: Gaps, outside: Outside) -> Iterator[float]:
    """The first comes at time 0."""
    draw, kernel, time = outside.drawer(line.value, "arrivals", coercions.duration), outside.kernel, 0.0
    while True:
        yield time
        kernel.now = time
        time += draw()


def _at_rates(study: Study, outside: Outside, rates: Steps) -> Iterator[float]:
    """A Poisson process: arrivals at a rate of one, on a clock that counts how many are expected."""
    begins = [begin for begin, _ in rates]
    spans = zip(rates, [*begins[1:], WEEK], strict=True)
    expected = [0.0, *accumulate(rate * (end - begin) / HOUR for (begin, rate), end in spans)]
    if not expected[-1]:
        raise Refusal(f"no case ever arrives in `{study.name}`, since its rates are all 0; raise one")
    offset, random = study.first_weekday * DAY, outside.kernel.stream("scenario/rates").random
    step = bisect_right(begins, offset) - 1
    clock = expected[step] + rates[step][1] * (offset - begins[step]) / HOUR
    while True:
        clock -= math.log(1.0 - random())
        weeks, rest = divmod(clock, expected[-1])
        step = bisect_right(expected, rest) - 1
        yield weeks * WEEK + begins[step] + (rest - expected[step]) * HOUR / rates[step][1] - offset


def _within_limit(times: Iterator[float], length: float) -> Iterator[float]:
    """The first arrivals show, long before the limit is reached, whether it will be passed many times over."""
    first = list(islice(times, _GLIMPSE))
    is_hopeless = len(first) == _GLIMPSE and (first[-1] - first[0]) * limits.CASES / _GLIMPSE < length / _MARGIN
    if not is_hopeless:
        yield from first
        yield from islice(times, limits.CASES - len(first))
    if is_hopeless or next(times, None) is not None:
        raise Refusal(f"more cases would arrive than the limit of {limits.CASES:,}; shorten the `length`")
