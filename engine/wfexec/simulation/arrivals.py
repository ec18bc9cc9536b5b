"""Generates the times and the inputs of the cases that arrive in one replication."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from heapq import heappop, heappush, merge
from itertools import accumulate, chain, islice, repeat, takewhile
from operator import itemgetter

from wfexec.errors import Refusal
from wfexec.kernel.expressions import coercions
from wfexec.kernel.expressions.distributions import probability
from wfexec.kernel.state.activations import NOTHING
from wfexec.simulation.calendars import level_at, only_while, open_spans, rates_of, steps_of, streams_of_rates
from wfexec.simulation.experiment import Experiment
from wfexec.simulation.scenario_evaluator import ScenarioEvaluator
from wfsl import limits
from wfsl.model.expressions import Assignment, Call, walk
from wfsl.model.functions import FUNCTIONS
from wfsl.model.scenarios import ArrivalGaps, ArrivalRate, ArrivalTable
from wfsl.model.weeks import DAY, HOUR, WEEK, Steps
from wfsl.values import Values

Arrival = tuple[float, Values]  # a time, and the inputs of the case
_PROBED_ARRIVALS = 100_000
_MARGIN = 10
_EARLIEST = DAY  # how long before its appointment a case may come
_ROUNDING = 1e-6  # seconds; an appointment that is this close to the end of its hours lies on that end


class ArrivalGenerator:
    """Merges a scenario's streams of arrivals. Each has random numbers of its own."""

    def __init__(self, experiment: Experiment, evaluator: ScenarioEvaluator, is_open: Steps) -> None:
        self._experiment = experiment
        self._scenario = experiment.scenario
        self._evaluator = evaluator
        self._is_open = is_open

    def arrivals(self) -> Iterator[Arrival]:
        """Returns the arrivals in order. They go on past the `length`, unless the scenario `closes`."""
        experiment = self._experiment
        streams = list(self._streams())
        merged = streams[0] if len(streams) == 1 else merge(*streams, key=itemgetter(0))
        arrivals = merged if experiment.cases is None else islice(merged, experiment.cases)
        if (length := experiment.length) is None:
            return arrivals
        if experiment.closes:
            arrivals = takewhile(lambda arrival: arrival[0] < length, arrivals)
        return arrivals if experiment.cases else _within_limit(arrivals, length)

    def inputs_of(self, own: tuple[Assignment, ...], stream: str) -> Callable[[], Values]:
        """Returns a function that draws a case's inputs from a line's own arguments, and else from the scenario's."""
        arguments = {given.name: given.value for given in (*self._scenario.arguments, *own)}
        draws = [(name, self._evaluator.sampler(value, f"{stream}/{name}")) for name, value in arguments.items()]
        return lambda: {name: draw() for name, draw in draws}

    def _streams(self) -> Iterator[Iterator[Arrival]]:
        lines = self._scenario.arrivals
        if not lines and self._experiment.cases:
            yield self._with_inputs(repeat(0.0), (), "at once")
        for number, gaps in enumerate(line for line in lines if isinstance(line, ArrivalGaps)):
            yield self._with_inputs(self._after_gaps(gaps, f"gaps {number}"), gaps.arguments, f"gaps {number}")
        streams = streams_of_rates(self._scenario)
        all_rates = [rates_of(alike, self._evaluator, self._is_open) for alike in streams]
        are_all_zero = all_rates and not any(rate for rates in all_rates for _, rate in rates)
        if are_all_zero and not self._scenario.present and all(isinstance(line, ArrivalRate) for line in lines):
            hours = " within its opening hours" if self._scenario.openings else ""
            raise Refusal(
                f"no case ever arrives in `{self._experiment.name}`, since its rates are all 0{hours}; raise one"
            )
        for number, (alike, rates) in enumerate(zip(streams, all_rates, strict=True)):
            yield self._with_inputs(self._at_rates(rates, f"rates {number}"), alike[0].arguments, f"rates {number}")
        for table in (line for line in lines if isinstance(line, ArrivalTable)):
            yield self._from_table(table)

    def _with_inputs(self, times: Iterator[float], own: tuple[Assignment, ...], stream: str) -> Iterator[Arrival]:
        if not (own or self._scenario.arguments):
            return zip(times, repeat(NOTHING))
        draw_inputs = self.inputs_of(own, stream)
        kernel = self._evaluator.kernel

        def arrivals() -> Iterator[Arrival]:
            for kernel.now in times:
                yield kernel.now, draw_inputs()

        return arrivals()

    def _at_rates(self, rates: Steps, stream: str) -> Iterator[float]:
        """Yields a Poisson process with these rates, by drawing at a rate of one on a clock of expected arrivals."""
        rates = [(begin, rate * self._experiment.demand) for begin, rate in rates]
        begins = [begin for begin, _ in rates]
        spans = zip(rates, [*begins[1:], WEEK], strict=True)
        expected = [0.0, *accumulate(rate * (end - begin) / HOUR for (begin, rate), end in spans)]
        offset = self._experiment.first_weekday * DAY
        random = self._evaluator.kernel.random_stream(f"scenario/{stream}").random
        step = bisect_right(begins, offset) - 1
        clock = expected[step] + rates[step][1] * (offset - begins[step]) / HOUR
        while expected[-1]:
            clock -= math.log(1.0 - random())
            weeks, rest = divmod(clock, expected[-1])
            step = bisect_right(expected, rest) - 1
            yield weeks * WEEK + begins[step] + (rest - expected[step]) * HOUR / rates[step][1] - offset

    def _after_gaps(self, line: ArrivalGaps, stream: str) -> Iterator[float]:
        times = self._appointments(line, stream)
        return self._as_they_come(times, line, stream) if line.lateness or line.absence else times

    def _appointments(self, line: ArrivalGaps, stream: str) -> Iterator[float]:
        """Yields times with the line's gaps between them.

        Fixed gaps begin afresh whenever its hours do, once the last has passed. Random gaps are counted on a clock that
        stops outside its hours, since a case at each opening would add to their rate.
        """
        draw = self._evaluator.sampler(line.value, stream, coercions.duration)
        kernel = self._evaluator.kernel
        demand = self._experiment.demand
        calls = (part.function for part in walk(line.value) if isinstance(part, Call))
        is_random = any(FUNCTIONS[name].is_random or name == "sample" for name in calls)
        hours = only_while(self._is_open, steps_of([line.window]))
        if not is_random and len(hours) > 1 and demand != 1:
            yield from self._scaled_sessions(draw, hours, stream)
            return
        left = draw() / demand if is_random and len(hours) > 1 else 0.0
        time = 0.0
        for opens, closes in open_spans(hours, self._experiment.first_weekday):
            time = opens + left if is_random else max(opens, time)
            last = closes - _ROUNDING
            while time < last:
                yield time
                kernel.now = time
                time += draw() / demand
            left = max(0.0, time - closes)

    def _scaled_sessions(self, draw: Callable[[], float], hours: Steps, stream: str) -> Iterator[float]:
        """Yields `demand` times as many appointments as the fixed gaps would book, spread over the same hours.

        A session has a whole number of them, so what is left of one is carried over to the next.
        """
        kernel = self._evaluator.kernel
        carried = kernel.random_stream(f"scenario/{stream}/demand").random()
        usual = [0.0]
        for opens, closes in open_spans(hours, self._experiment.first_weekday):
            usual = [max(opens, usual[-1])]
            while usual[-1] < closes - _ROUNDING:
                if len(usual) > limits.CASES_INSIDE:
                    raise Refusal(f"one session would have more than {limits.CASES_INSIDE:,} appointments")
                kernel.now = usual[-1]
                usual.append(usual[-1] + draw())
            count, carried = divmod((len(usual) - 1) * self._experiment.demand + carried, 1)
            for number in range(int(count)):
                slot, part = divmod(number * (len(usual) - 1) / count, 1)
                begins, ends = usual[int(slot) : int(slot) + 2]
                yield begins + part * (min(ends, closes) - begins)

    def _as_they_come(self, booked: Iterator[float], line: ArrivalGaps, stream: str) -> Iterator[float]:
        """Yields in order the times at which those who have appointments do come."""
        evaluator = self._evaluator
        lateness = evaluator.sampler(line.lateness, f"{stream}/late", coercions.offset) if line.lateness else None
        absence = evaluator.sampler(line.absence, f"{stream}/absent", probability) if line.absence else None
        random = evaluator.kernel.random_stream(f"scenario/{stream}/absent").random
        spans = open_spans(self._is_open, self._experiment.first_weekday)
        first_day = self._experiment.first_weekday * DAY
        opens = closes = 0.0
        coming: list[float] = []
        absent_in_a_row = 0
        for time in booked:
            while coming and coming[0] <= time - _EARLIEST:
                yield heappop(coming)
            while time >= closes:
                opens, closes = next(spans)
            evaluator.kernel.now = time
            offset = lateness() if lateness else 0.0
            if offset < -_EARLIEST:
                raise Refusal(f"`{line.at.text}` has a case come more than a day early; check its lateness")
            is_absent = absence and random() < absence()
            is_locked_out = time + offset >= closes and not level_at(self._is_open, time + offset + first_day)
            absent_in_a_row = absent_in_a_row + 1 if is_absent or is_locked_out else 0
            if not absent_in_a_row:
                heappush(coming, max(opens, time + offset))  # Whoever is early waits for the door to open.
            if max(absent_in_a_row, len(coming)) > limits.CASES_INSIDE:
                raise Refusal(
                    f"`{line.at.text}` books more than {limits.CASES_INSIDE:,} cases and none comes; check its times"
                )
        yield from sorted(coming)

    def _from_table(self, line: ArrivalTable) -> Iterator[Arrival]:
        """Yields a case for each row. Under another `demand`, rows are left out or repeated at random."""
        table = self._experiment.replay
        assert table
        draw_inputs = self.inputs_of(line.arguments, "table")
        kernel = self._evaluator.kernel
        random = kernel.random_stream("scenario/table").random
        offset = self._experiment.first_weekday * DAY
        demand = self._experiment.demand
        for time, row in zip(table.times, table.inputs, strict=True):
            if level_at(self._is_open, time + offset):
                # A whole number draws nothing, so that a model without chance can be told from one with it.
                for _ in range(int(demand + random() if demand % 1 else demand)):
                    kernel.now = time
                    yield time, draw_inputs() | row


def _within_limit(arrivals: Iterator[Arrival], length: float) -> Iterator[Arrival]:
    """Refuses at once if the first arrivals show that the limit would be passed many times over."""
    first = []
    for arrival in islice(arrivals, _PROBED_ARRIVALS):
        first.append(arrival)
        if arrival[0] >= length:
            break
    if len(first) == _PROBED_ARRIVALS and (first[-1][0] - first[0][0]) * limits.CASES / len(first) < length / _MARGIN:
        raise too_many_cases()
    return chain(first, arrivals)


def too_many_cases() -> Refusal:
    return Refusal(f"more cases would arrive than the limit of {limits.CASES:,}; shorten the `length`")
