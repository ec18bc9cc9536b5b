"""What was kept inside a task that does not succeed is given back, and nothing else is."""

import pytest

from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import Faulted, Finished, Resumed, Tick

STAY = """workflow Stay(time = 5, breaks = false) {
    task take { keeps bed }; task rest { wait time }; task leave { releases bed }
    start enables take; take enables rest; rest enables one of { fail if breaks; leave else }; leave enables end
}
workflow Outer { task inner = Stay(); start enables inner; inner enables end }"""


def ward(body, beds=1, more=""):
    return f"resource bed {{ capacity {beds} }}\nworkflow W {{\n{body}\n}}\n{STAY}\n{more}"


@pytest.mark.parametrize(
    ("task", "rule", "expected"),
    [
        ("= Stay()", "start cancels x after 2 s", 2),
        ("= Outer()", "start cancels x after 2 s", 2),
        ("= Stay() { timeout 2 s }", "[x, failed] enables end", 2),
        ("= Stay(breaks = true)", "[x, failed] and y enables end", 5),
        ("{ for each i in [1, 2]; keeps bed }", "start cancels x after 2 s", 2),
        ("{ for each i in [1, 2]; keeps bed; patience 2 s }", "[x, failed] enables end", 2),
    ],
)
def test_a_task_that_does_not_succeed_gives_back_what_was_kept_inside(play, task, rule, expected):
    body = f"task x {task}; task y {{ needs bed }}; start enables x; start enables y after 1 s; {rule}; y enables end"
    found = play(ward(body))
    assert (found.times("y"), found.ending.state) == ([expected], "done")


def test_a_failed_copy_that_is_borne_leaves_its_units_to_the_others(play):
    body = "task x = Stay(breaks = i == 1) { for each i in [1, 2]; at least 1 }; start enables x; x enables end"
    assert play(ward(body)).times("x", "done") == [10]


def test_a_retry_finds_free_what_the_failed_attempt_kept(play):
    planner = "planner for W.x { on any { set breaks = false; retry } }"
    found = play(ward("task x = Stay(breaks = true); start enables x; x enables end", more=planner))
    assert found.times("x/take") == [0, 5]


def test_a_release_leaves_alone_what_another_compound_task_has_kept(play):
    body = """task x = Stay(); task z = Stay(time = 1); task y { needs 2 bed }
        start enables x, z; z enables y; start cancels x after 2 s; y enables end"""
    assert play(ward(body, beds=2)).times("y") == [2]


def test_what_was_kept_outside_or_by_a_remedy_stays_kept(play):
    body = """task first { keeps bed }; task x = Stay(breaks = true); task y { needs 2 bed }
        start enables first; first enables x; x enables y; y enables end"""
    more = "task Reserve { keeps bed }\nplanner for W.x { on any { run Reserve(); set breaks = false; retry } }"
    assert "(1 of 3 free)" in play(ward(body, beds=3, more=more)).fault["message"]


def test_a_resumed_run_goes_on_with_what_was_kept_inside(play):
    more = """workflow Job { task take { keeps bed }; task work { shell 'x' }
        start enables take; take enables work; work enables end }"""
    body = "task x = Job(); task y { needs bed }; start enables x; x enables y; y enables end"
    found = play(ward(body, more=more), is_stepped=True)
    found.give(Faulted(1, Fault("exit", "broken")))
    found.site = lambda effect: Finished(effect.key, {})
    found.give(Resumed(retries=True), Tick())
    assert found.times("x/take") == [0]
    assert "(0 of 1 free)" in found.told("end")[-1]["fault"]["message"]
