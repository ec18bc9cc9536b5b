"""A failed run that is tried again honours what its rules have done since the failure."""

import pytest

from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import Faulted, Finished, Resumed, Tick

BROKEN = "task a { shell 'x' }"
SLOW = "task b { wait 1 s; needs clerk }"  # Its resource makes it work, which a failing run lets finish.
INNER = f"workflow Inner {{ {BROKEN}; start enables a; a enables end }}"


def retried(play, body):
    """Fails the first attempt, lets the run come to rest, and tries it again with attempts that succeed."""
    found = play(f"workflow W -> (r: any) {{\n{body}\n}}\n{INNER}\nresource clerk", is_stepped=True)
    found.give(Faulted(1, Fault("exit", "broken")))
    assert found.fault["kind"] == "exit"
    assert found.kernel.can_retry
    found.site = lambda effect: Finished(effect.key, {})
    found.give(Resumed(retries=True), Tick())
    return found


def result(found):
    return found.told("end")[-1]["outputs"]["r"]


@pytest.mark.parametrize("rival", [BROKEN, "task a = Inner()", "task a { for each x in [1]; shell 'x' }"])
@pytest.mark.parametrize("rule", ["b cancels a", "b enables [a, cancelled]"])
def test_a_task_that_was_cancelled_after_it_failed_is_not_revived(play, rival, rule):
    body = f"""{rival}; {SLOW}; start enables a, b; {rule}
        a enables end(r = "revived"); [a, cancelled] enables end(r = "cancelled")"""
    found = retried(play, body)
    assert (result(found), len(found.launches)) == ("cancelled", 1)


def test_a_failure_that_waits_at_a_join_is_cancelled_too(play):
    body = f"""{BROKEN}; {SLOW}; task c {{ wait 2 s }}; start enables a, b, c; b cancels a
        [a, failed] and c enables end(r = "handled") if runs(b) == 0
        a enables end(r = "revived"); [a, cancelled] enables end(r = "cancelled")"""
    assert result(retried(play, body)) == "cancelled"


def test_a_veto_that_came_after_the_failure_holds(play):
    body = """task pay is two_phase { shell 'x' }; task veto { wait 1 s; needs clerk }; start enables pay, veto
        veto enables [pay, aborted]; pay enables end(r = "committed")
        [pay, aborted] enables end(r = "aborted") if runs(veto) > 0"""
    found = retried(play, body)
    assert (result(found), len(found.launches)) == ("aborted", 1)


def test_a_gate_that_opened_after_the_failure_is_open(play):
    body = f"{BROKEN}; {SLOW}; start enables a, b; b enables [a, done]; a enables end(r = 1)"
    assert result(retried(play, body)) == 1


def test_copies_that_a_rule_cut_short_after_the_failure_are_not_run(play):
    body = f"""task a {{ for each x in [1]; shell 'x' }}; {SLOW}; start enables a, b
        b enables [a, enough]; a enables end(r = a.items)"""
    assert result(retried(play, body)) == []


def test_a_run_that_was_stopped_after_the_failure_ends_as_it_was_stopped(play):
    found = retried(play, f'{BROKEN}; {SLOW}; start enables a, b; b enables stop(r = "b")')
    assert (result(found), len(found.launches)) == ("b", 1)


def test_a_run_that_cannot_be_retried_does_not_offer_it(project):
    body = "task a { shell 'exit 1' }; task b(x: real = 1 / runs(a)); start enables b; b enables a; a enables end"
    project.flow(f"workflow W {{ {body} }}")
    assert "tries it again" not in project.wfexec("flow.wfsl", code=1).stderr


def test_a_deadline_that_passes_while_the_run_is_failing_is_missed(play):
    body = f"""{BROKEN}; task work {{ wait 2 s; needs clerk }}; task late
        start enables a, work; start enables late after 1 s
        late cancels work; work cancels late; (work or late) and a enables end(r = [runs(work), runs(late)])"""
    assert result(retried(play, body)) == [0, 1]


@pytest.mark.parametrize(("fails_at", "rounds"), [(5, 1), (0, 0)])
def test_a_rule_with_a_while_acts_at_most_once(play, fails_at, rounds):
    body = f"""{BROKEN}; task n; start enables a; [a, executing] enables n after 1 s while [a, executing]
        a enables end(r = runs(n))"""
    found = play(f"workflow W -> (r: any) {{\n{body}\n}}", is_stepped=True)
    found.step(Tick(), Faulted(1, Fault("exit", "broken")), now=fails_at)
    assert len(found.times("n")) == rounds
    found.give(Resumed(retries=True), Tick())
    found.give(Finished(2, {}))
    assert result(found) == 1


@pytest.mark.parametrize("task", [BROKEN, "task a = Inner()", "task a is two_phase { shell 'x' }"])
def test_runs_counts_an_activation_that_is_tried_again_once(play, task):
    body = f"{task}; start enables a; a enables end(r = [runs(a, initial), runs(a, executing), runs(a)])"
    assert result(retried(play, body)) == [1, 1, 1]


def test_a_loop_of_waits_does_not_keep_a_failure_from_being_reported(play):
    idle = 'workflow Idle { task w { wait signal "go" }; start enables w; w enables end }'
    body = f"""{BROKEN}; task tick {{ wait 1 s }}; task idle = Idle(); task go {{ send "go" }}
        start enables a, tick, idle; tick enables tick; a cancels tick; a enables go; idle enables end"""
    found = play(f"workflow W {{\n{body}\n}}\n{idle}", is_stepped=True)
    found.give(Faulted(1, Fault("exit", "broken")), until=100)
    assert (found.fault["kind"], found.ending.time) == ("exit", 0)


def test_a_signal_that_is_taken_after_the_retry_is_not_reported_as_left(project):
    project.flow("""workflow W {
        task tell { send "item" }; task t { shell 'test -e "$here/mended"' }; task take { wait signal "item" }
        start enables tell; tell enables t; t enables take; take enables end }""")
    warnings = ["the run failed before anything took the signal `item`"]
    assert project.json("flow.wfsl", code=1)["warnings"] == warnings
    assert project.json("resume", "flow.wfsl", code=1)["warnings"] == warnings
    project.write("mended", "")
    assert project.json("resume", "flow.wfsl")["warnings"] == []


@pytest.mark.parametrize("ending", ['fail(reason = "no")', "other", "end if 1 / runs(other) > 0"])
@pytest.mark.parametrize("use", ["Sub()", "Middle()", "Sub() { for each x in [1, 2] }"])
def test_a_run_cannot_be_retried_if_the_rules_of_an_inner_workflow_have_failed_it(play, use, ending):
    found = play(f"""workflow W {{ task s = {use}; start enables s; s enables end }}
        workflow Middle {{ task s = Sub(); start enables s; s enables end }}
        workflow Sub {{ task charge; task other; start enables charge; charge enables {ending}
            [other, failed] enables end }}""")
    assert (found.kernel.can_retry, found.told("end")[-1].get("is_final")) == (False, True)


@pytest.mark.parametrize("rule", ["[s, failed] enables b", "start enables b; b cancels s"])
def test_an_inner_fail_that_a_rule_has_dealt_with_does_not_bar_a_retry(play, rule):
    found = play(
        f"""workflow W -> (r: any) {{
            {BROKEN}; task s = Sub(); {SLOW}; start enables a, s; {rule}; a enables end(r = 1)
        }}
        workflow Sub {{ task charge; start enables charge; charge enables fail }}
        resource clerk""",
        is_stepped=True,
    )
    found.step(Tick(), now=2)
    found.give(Faulted(1, Fault("exit", "broken")))
    assert found.kernel.can_retry


def test_resume_neither_is_offered_nor_repeats_the_work_of_an_inner_workflow_that_reached_fail(project):
    project.flow("""workflow W { task s = Sub(); start enables s; s enables end }
        workflow Sub { task charge { shell 'true' }; start enables charge; charge enables fail }""")
    assert "tries it again" not in project.wfexec("flow.wfsl", code=1).stderr
    assert "no task to try again" in project.wfexec("resume", "flow.wfsl", code=1).stderr


DEBIT = "task debit is two_phase { shell 'pay' }"
DEBIT_INSIDE = (
    f"""workflow Debit {{ {DEBIT}; start enables debit; signal "go" enables [debit, committed]; debit enables end }}"""
)


@pytest.mark.parametrize(
    ("task", "rules"),
    [
        (DEBIT, "a enables [debit, committed]; [debit, aborted]"),
        (DEBIT.replace("shell", "for each x in [1, 2]; shell"), "a enables [debit, committed]; [debit, aborted]"),
        ("task debit = Debit()", 'task go { send "go" }; a enables go; [debit, failed]'),
    ],
)
def test_a_transaction_that_another_failure_has_rolled_back_is_done_again(play, task, rules):
    body = f"""{BROKEN}; {task}; start enables a, debit; debit enables end(r = "paid")
        {rules} enables end(r = "declined")"""
    found = play(f"workflow W -> (r: any) {{\n{body}\n}}\n{DEBIT_INSIDE}", jobs=4, is_stepped=True)
    found.give(*(Finished(launch.key, {}) for launch in found.launches if launch.text == "pay"))
    found.give(Faulted(1, Fault("exit", "broken")))
    assert found.fault["kind"] == "exit"
    found.site = lambda effect: Finished(effect.key, {})
    found.give(Resumed(retries=True), Tick())
    assert result(found) == "paid"


def test_a_copy_that_ends_after_enough_does_not_count_because_another_has_failed(play):
    body = """task bid { for each x in [1, 2, 3]; shell 'x' }; start enables bid
        start enables [bid, enough] after 1 s; bid enables end(r = bid.items)"""
    found = play(f"workflow W -> (r: any) {{\n{body}\n}}", jobs=4, is_stepped=True)
    found.step(Tick(), Finished(1, {}), Faulted(2, Fault("exit", "broken")), now=0)
    found.step(Tick(), now=2)
    found.give(Finished(3, {}))
    found.give(Resumed(retries=True), Tick())
    assert result(found) == [1]


@pytest.mark.parametrize("rival", [BROKEN, "task a = Inner()"])
def test_a_failed_task_is_still_in_its_state_for_a_while(play, rival):
    body = f"""{rival}; {SLOW}; start enables a, b; b cancels a while [a, executing]
        a enables end(r = "shipped"); [a, cancelled] enables end(r = "cancelled")"""
    assert result(retried(play, body)) == "cancelled"


@pytest.mark.parametrize(("ends_at", "reminders"), [(5, 0), (20, 1)])
def test_a_delay_that_begins_while_its_task_lies_failed_lasts_into_the_retry(play, ends_at, reminders):
    body = f"""{BROKEN}; {SLOW}; task remind; start enables a, b; b enables remind after 10 s while [a, executing]
        a enables end(r = runs(remind))"""
    found = play(f"workflow W -> (r: any) {{\n{body}\n}}\nresource clerk", is_stepped=True)
    found.give(Faulted(1, Fault("exit", "broken")))
    found.step(Resumed(retries=True), Tick(), now=2)
    found.step(Tick(), Finished(2, {}), now=ends_at)
    assert result(found) == reminders


@pytest.mark.parametrize("arrival", ["start enables see", "start enables see after 1 ms"])
@pytest.mark.parametrize(("patience", "outcome"), [(0.5, "abandoned"), (1.5, "seen")])
def test_patience_runs_on_while_a_run_is_failing(play, arrival, patience, outcome):
    body = f"""{BROKEN}; {SLOW}; task see {{ needs clerk; patience {patience} s }}
        task long {{ wait 2 s; needs nurse }}; start enables b, long, a; {arrival}
        see enables end(r = "seen"); [see, failed] enables end(r = see.fault.kind)"""
    found = play(f"workflow W -> (r: any) {{\n{body}\n}}\nresource clerk\nresource nurse", is_stepped=True)
    found.give(Faulted(1, Fault("exit", "broken")))
    found.site = lambda effect: Finished(effect.key, {})
    found.give(Resumed(retries=True), Tick())
    assert result(found) == outcome
