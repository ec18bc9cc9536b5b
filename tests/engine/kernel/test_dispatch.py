"""Tests the order in which queues are served, and the copies of `for each`."""

from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import Play, one_task
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished


@pytest.mark.long
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3)), min_size=1, max_size=8))
def test_a_queue_serves_priority_then_deadline_then_arrival(requests):
    targets = ", ".join(f"t(n = {n}, p = {p}, d = {d})" for n, (p, d) in enumerate(requests))
    found = Play(f"""resource desk
    workflow W -> (order: list) {{
        var order: list = []
        task t(n: int, p: int, d: int) {{ needs desk; priority p; deadline d; wait 1 s
            set order = concat(order, [n]) }}
        start enables {targets}
        t enables end(order = order)
    }}""")
    assert found.outputs["order"] == sorted(range(len(requests)), key=lambda n: (-requests[n][0], requests[n][1]))


@given(st.integers(1, 4), st.lists(st.integers(1, 9), min_size=4, max_size=12), st.booleans())
def test_a_capacity_or_a_limit_is_filled_and_never_passed(room, durations, is_limit):
    bound = f"limit {room}" if is_limit else "needs desk"
    found = Play(
        f"resource desk {{ capacity {room} }}\n" + one_task(f"{{ for each d in {durations}; {bound}; wait d }}")
    )
    steps = [{"executing": 1, "done": -1}.get(event.state, 0) for event in found.entries("t")]
    assert (max(accumulate(steps)), found.endings("t")) == (room, {"done": len(durations)})


def test_nothing_overtakes_a_request_that_is_short_of_a_resource():
    found = Play("""resource nurse { capacity 2 }
    workflow W {
        task first { needs nurse; wait 10 s }; task big { needs 2 nurse; wait 5 s }; task small { needs nurse }
        start enables first, big, small
        first and big and small enables end
    }""")
    assert (found.times("big"), found.times("small")) == ([10], [15])


def test_what_is_kept_is_held_until_it_is_released():
    found = Play("""resource bed
    workflow W { task stay = Stay { for each n in [1, 2] }; start enables stay; stay enables end }
    workflow Stay {
        task admit { keeps bed }; task discharge { releases bed }
        start enables admit; admit enables discharge after 1 min; discharge enables end after 1 h
    }""")
    assert found.times("stay/admit") == [0, 60]


def test_patience_runs_out_in_a_queue():
    found = Play(one_task("{ for each n in [1, 2]; limit 1; patience 5 s; wait 9 s }"))
    assert (found.fault["kind"], found.times("t", "failed")) == ("abandoned", [5])


def test_a_job_slot_goes_to_the_highest_priority_and_a_wait_takes_none():
    found = Play("""workflow W {
        task low { shell "a" }; task high { shell "b"; priority 1 }; task nap { wait 1 s }
        start enables low, high, nap; low and high and nap enables end
    }""")
    assert ([effect.task for effect in found.effects], found.endings("nap")) == (["high"], {"done": 1})


def test_one_report_counts_for_each_attempt():
    found = Play(one_task('-> (x: int) { python "m:f" }', " -> (x)", "end(x = t.x)\nstart enables t"))
    (launch,) = found.effects
    found.give(Finished(launch.key, {"x": 1}))
    found.give(Faulted(launch.key, Fault("lost", "a late word")))
    assert (found.endings("t"), [type(effect) for effect in found.effects]) == ({"done": 1}, [Launch, Launch])


SLOW = "workflow Slow(d: int) -> (y: real) { start enables end(y = 12 / (d - 2)) after d }\n"


def for_each(items, more=""):
    text = one_task(f"= Slow(d = d) {{ for each d in {items}; {more} }}", " -> (x)", "end(x = [t.y, t.failed_items])")
    return Play(text + SLOW)


@pytest.mark.parametrize(
    ("items", "more", "result", "endings"),
    [
        ([5, 3, 4], "", [[4, 12, 6], []], {"done": 3}),
        ([], "", [[], []], {}),
        ([5, 2, 3], "at least 60%", [[4, 12], [2]], {"done": 2, "failed": 1}),
        ([8, 2, 4, 3], "enough 2", [[6, 12], [2]], {"done": 2, "failed": 1, "cancelled": 1}),
    ],
)
def test_outputs_of_copies_line_up_with_their_items(items, more, result, endings):
    found = for_each(items, more)
    assert (found.outputs["x"], found.endings("t")) == (result, endings)


@pytest.mark.parametrize("more", ["", "at least 90%", "enough 3"])
def test_the_whole_fails_when_too_many_copies_do(more):
    assert for_each([3, 2, 4], more).fault["message"].endswith("(for the item 2)")


def test_too_many_copies_are_refused_at_once():
    assert for_each("range(900000)").fault["kind"] == "limit"
