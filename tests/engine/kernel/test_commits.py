"""Tests the kernel when sites misbehave around a commit. The operations' own tests use real databases."""

import pytest

from support import one_task
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import (
    IN_WORKER,
    Answered,
    Cancel,
    Faulted,
    Finished,
    Proceed,
    Reached,
    Resumed,
    StopAttempt,
    Tick,
)

TRANSFER = """
    workflow W {
        task a is two_phase { sql "x" on "db" }
        task b is two_phase { sql "y" on "db" }
        start enables a, b
        [a, prepared] and [b, prepared] enables [a, committed], [b, committed]
        a and b enables end
    }
"""


def settlements(found):
    return [(one.task, "commit" if one.commits else "abort") for one in found.launches if one.settles]


def database(commit_faults=(), transaction="77", broken=""):
    left = list(commit_faults)

    def site(effect):
        if not isinstance(effect, Launch):
            return None
        if effect.commits and effect.task.startswith("b") and left:
            return Faulted(effect.key, Fault(left.pop(0), "down"))
        if effect.task == broken:
            return Faulted(effect.key, Fault("service_error", "no"))
        return Finished(effect.key, {}, None if effect.settles else transaction)

    return site


def test_a_commit_is_retried_until_it_succeeds(play):
    found = play(TRANSFER, site=database(["unreachable"] * 30))
    assert sorted(settlements(found)) == [("a", "commit"), *[("b", "commit")] * 31]
    assert (found.endings("b"), len(found.warnings)) == ({"committed": 1}, 1)


def test_a_commit_in_doubt_is_neither_aborted_nor_repeated(play):
    text = TRANSFER.replace("a and b enables", "a or [b, aborted] enables") + "planner for any { on any { retry } }"
    found = play(text + "\nplanner for W { on any { retry } }", site=database(["lost"], IN_WORKER))
    assert (found.fault["kind"], found.fault["task"], found.entries("b")[-1].state) == ("in_doubt", "b", "prepared")
    assert len([one for one in found.launches if one.task == "b" and not one.settles]) == 1


def test_a_remedy_that_names_a_doubt_does_the_work_again(play):
    found = play(TRANSFER + "planner for b { on in_doubt { retry } }", site=database(["lost"], IN_WORKER))
    assert [bool(one.settles) for one in found.launches if one.task == "b"] == [False, True, False, True]
    assert found.endings("b") == {"committed": 1}


def test_a_workflow_that_fails_leaves_nothing_prepared(play):
    found = play(TRANSFER, site=database(broken="b"))
    assert (found.fault["task"], found.endings("a"), settlements(found)) == ("b", {"aborted": 1}, [("a", "abort")])


def test_a_cancelled_task_aborts_even_what_it_reports_afterwards(play):
    found = play(TRANSFER, jobs=2)
    found.give(Finished(1, {}, "77"), Cancel(), Finished(2, {}, "78"))
    assert settlements(found) == [("a", "abort"), ("b", "abort")]


def test_a_withheld_result_is_rolled_back_before_the_retry(play):
    text = one_task('(n: int = 1) is transactional { sql "x" on "db"; check big: n > 1 }')
    found = play(text + "planner for t { on big { set n = 2; retry } }", site=database(transaction=IN_WORKER))
    assert [(one.settles, one.commits) for one in found.launches] == [(0, False), (1, False), (0, False), (3, True)]


def test_a_transaction_that_is_lost_at_the_gate_aborts_its_task(play):
    found = play(TRANSFER + "planner for any { on any { retry } }", jobs=2)
    found.give(Finished(1, {}, IN_WORKER), Faulted(1, Fault("lost", "it died")), Finished(2, {}, "78"))
    assert (found.endings("a"), settlements(found)) == ({"aborted": 1}, [("b", "abort")])


def test_an_attempt_at_a_gate_gives_up_its_job_slot(play):
    found = play(TRANSFER.replace('sql "x" on "db"', 'shell "x"').replace('sql "y" on "db"', 'shell "y"'), jobs=1)
    found.give(Reached(1, "prepared", {}), Reached(1, "committed", {}), Reached(2, "prepared", {}))
    assert [effect.key for effect in found.effects if isinstance(effect, Proceed)] == [1, 2, 1]
    found.give(Finished(1, {}), Finished(2, {}))
    assert (found.outputs, found.endings("a")) == ({}, {"committed": 1})


def test_an_attempt_at_a_gate_that_can_never_open_is_stopped(play):
    text = one_task('is two_phase { shell "x" }').replace("}\n", "}\nstart enables [t, committed] if false\n", 1)
    found = play(text)
    found.give(Reached(1, "prepared", {}), Reached(1, "committed", {}))
    assert (found.fault["kind"], found.effects[-1]) == ("stuck", StopAttempt(1))


@pytest.mark.parametrize(
    ("state", "outputs", "kind"), [("committed", {}, "output"), ("prepared", {"x": 0}, "positive")]
)
def test_a_reported_state_is_checked_before_any_rule_hears_of_it(play, state, outputs, kind):
    found = play(one_task('-> (x: int) is two_phase { shell "x"; check positive: x > 0 }'))
    found.give(Reached(1, state, outputs), Faulted(1, Fault("exit", "killed")))
    assert (found.fault["kind"], found.entries("t", "prepared")) == (kind, [])


@pytest.mark.parametrize(("check", "verdict"), [("true", "commit"), ("false", "abort")])
def test_an_alternative_commits_only_with_the_task_that_it_stands_in_for(play, check, verdict):
    text = TRANSFER.replace('"y" on "db"', f'"y" on "db"; check ok: {check}')
    text += 'task Alt is two_phase { sql "z" on "db" }\nplanner for a { on any { use Alt() } }'
    assert sorted(settlements(play(text, site=database(broken="a")))) == [("a/Alt", verdict), ("b", verdict)]


def test_a_script_that_faults_past_its_commit_gate_is_not_run_again(play):
    found = play(one_task('is two_phase { shell "x" }') + "planner for t { on any up to 3 { retry } }")
    found.give(Reached(1, "prepared", {}), Reached(1, "committed", {}), Faulted(1, Fault("exit", "3")))
    assert (found.fault["kind"], len(found.launches)) == ("in_doubt", 1)


def test_a_result_whose_commit_is_refused_is_no_cure(play):
    text = one_task('is transactional { sql "x" on "db" }').replace("task t", "task b").replace(" t\n", " b\n")
    text = text.replace(" t enables", " b enables") + "planner for b { on any { retry } }"
    found = play(text, site=database(["service_error"] * 2, IN_WORKER))
    assert found.told("outcome", "result") == ["failed", "unrecoverable"]


def resumed_in_doubt(play, extent, rule=""):
    """`c` fails the run while a person is being asked about the commit of `b`."""
    text = f"""workflow W {{
        task b {{ sql "y" on "db"; {extent} }}
        task c {{ sql "z" on "db" }}
        start enables b; start enables c after 2 s; c enables end; {rule}
    }}
    planner for b {{ on in_doubt {{ ask }} }}"""
    found = play(text, site=database(["lost"], IN_WORKER, broken="c"), jobs=2)
    assert (found.fault["task"], len(found.told("question"))) == ("c", 1)
    found.site = database([], IN_WORKER)
    found.give(Resumed(retries=True), Tick())
    assert len([one for one in found.launches if one.task.startswith("b") and not one.settles]) == 1
    return found


@pytest.mark.parametrize("extent", ["", "for each i in [1]"])
def test_an_open_question_about_a_commit_is_asked_again_when_a_failed_run_resumes(play, extent):
    found = resumed_in_doubt(play, extent)
    _, again = found.told("question", "question")
    found.give(Answered(again, "supply", {}))
    assert [event.state for event in found.events if event.kind == "end"] == ["failed", "done"]


def test_the_doubt_of_a_cancelled_copy_fails_the_resumed_run(play):
    found = resumed_in_doubt(play, "for each i in [1]", "start cancels b after 1 s")
    assert [fault["kind"] for fault in found.told("end", "fault")] == ["service_error", "in_doubt"]
