"""Rules, states and endings, in virtual time. Each workflow also runs through snapshots."""

import pytest

from support import Play, one_task
from wfexec.kernel.messages import Cancel, Signalled
from wfsl import limits
from wfsl.model.paths import abridged

BROKEN = "-> (x) { compute x = 1 / 0 }"


@pytest.mark.parametrize(("choice", "taken"), [("one", "a"), ("some", "ab")])
def test_a_choice_takes_the_first_branch_or_every_one_that_applies(play, choice, taken):
    found = play(f"""workflow W {{
        task a; task b; task c
        start enables {choice} of {{ a if true; b if true; c else }}
        a or b or c enables end
    }}""")
    assert "".join(event.task for event in found.entries(state="done")) == taken


def test_a_choice_with_no_branch_to_take_is_a_fault(play):
    assert play(one_task("", ending="one of { end if false }")).fault["kind"] == "no_choice"


def test_a_loop_sets_variables_and_sees_only_its_own_round(play):
    found = play("""workflow W -> (seen: list) {
        var seen: list = []
        task odd -> (n: int) { compute n = 1 }
        task even
        task note(n: int) { set seen = concat(seen, [n]) }
        start enables odd
        odd or even enables note(n = odd.n ?? 0)
        note enables one of { even if runs(note) < 3; end(seen = seen) else }
    }""")
    assert found.outputs == {"seen": [1, 0, 0]}


@pytest.mark.parametrize(("took", "reminders"), [("2 h", [3600]), ("30 min", [])])
def test_while_withdraws_a_delay(play, took, reminders):
    found = play(
        one_task(f"{{ wait {took} }}\ntask remind\n[t, executing] enables remind after 1 h while [t, executing]")
    )
    assert found.times("remind") == reminders
    assert found.ending.state == "done"


def test_cancelling_reaches_inner_tasks_and_pending_delays(play):
    found = play("""workflow W {
        task slow = Inner; task late; task quick { wait 1 s }
        start enables slow, quick
        start enables late after 1 h
        quick cancels slow, late
        quick enables end
    }
    workflow Inner { task nap { wait 1 d }; start enables nap; nap enables end }""")
    assert (found.ending.state, found.ending.time) == ("done", 1)
    assert (found.endings("slow/nap"), found.endings("late")) == ({"cancelled": 1}, {})


def test_signals_wait_to_be_taken_and_carry_fields(play):
    found = play("""workflow W -> (n: int) {
        task tell(n = 7) { send "ready" }
        task hear -> (n: int) { wait signal "ready" }
        start enables tell
        tell enables hear after 1 min
        hear enables end(n = hear.n)
    }""")
    assert found.outputs == {"n": 7}


def test_a_run_rests_until_a_signal_comes_from_outside(play):
    found = play(one_task('{ wait signal "go" }'))
    assert (found.ending, found.kernel.awaits_answer_or_signal, found.kernel.waits_of("t")) == (
        None,
        True,
        ['the signal "go"'],
    )
    found.give(Signalled("go", {}))
    assert found.ending.state == "done"


def test_a_cancelled_run_cancels_its_tasks(play):
    found = play(one_task('{ wait signal "go" }'))
    found.give(Cancel())
    assert (found.ending.state, found.endings("t")) == ("cancelled", {"cancelled": 1})


def test_an_unhandled_failure_lets_running_work_finish_starts_nothing_and_rises(play):
    found = play(f"""workflow W {{ task outer = Inner; start enables outer; outer enables end }}
    workflow Inner {{
        task bad {BROKEN}; task slow {{ wait 5 s }}; task never
        start enables slow, bad; slow enables never; bad and never enables end
    }}""")
    assert (found.fault["kind"], found.fault["task"]) == ("expression", "outer/bad")
    assert (found.endings("outer/slow"), found.times("outer/never")) == ({"done": 1}, [])


@pytest.mark.parametrize(("guard", "state"), [("true", "done"), ("false", "failed")])
def test_a_rule_handles_a_failure_unless_its_condition_drops_it(play, guard, state):
    text = one_task(BROKEN, ending=f'end\n[t, failed] enables end if {guard} and t.fault.kind == "expression"')
    assert play(text).ending.state == state


def test_a_stuck_workflow_says_what_its_gate_lacks(play):
    fault = play("workflow W { task a; task b; start enables a; start enables b if false; a and b enables end }").fault
    assert fault["kind"] == "stuck"
    assert "has `a` and lacks `b`" in fault["message"]


def test_tokens_left_over_are_a_warning(play):
    found = play("workflow W { task a; task b; start enables a, a, b; a and b enables end }")
    assert found.ending.state == "done"
    assert "left over" in found.warnings[0]


@pytest.mark.parametrize(("target", "state"), [("stop", "done"), ('fail(kind = "mine", reason = "why")', "failed")])
def test_stop_and_fail_cancel_the_rest(play, target, state):
    found = play(one_task(f"{{ wait 1 d }}\nstart enables {target} after 1 s"))
    assert (found.ending.state, found.ending.time, found.endings("t")) == (state, 1, {"cancelled": 1})


def test_a_result_that_fails_its_check_is_withheld(play):
    found = play(one_task("-> (x: int) { compute x = -1; check positive: x > 0 }"))
    assert (found.fault["kind"], found.fault["message"][-11:]) == ("positive", "with x = -1")


def test_a_value_outside_its_type_is_a_fault(play):
    text = 'type Care is text in ["in", "out"]\n' + one_task('-> (x: Care) { compute x = "i" + "nn" }')
    assert play(text).fault["kind"] == "output"


RECURSIVE = """workflow Depth(n: int) -> (depth: int) {
    task inner = Depth(n = n - 1)
    start enables one of { end(depth = 0) if n == 0; inner else }
    inner enables end(depth = inner.depth + 1)
}"""


def test_a_workflow_may_use_itself_far_deeper_than_python_may():
    assert Play(RECURSIVE, n=1500).outputs == {"depth": 1500}


def test_recursion_without_end_meets_the_limit():
    assert Play(RECURSIVE, n=-1).fault["kind"] == "limit"


BRANCHING = """workflow Tree(n: int) -> (leaves: int) {
    task left = Tree(n = n - 1)
    task right = Tree(n = n - 1)
    start enables one of { end(leaves = 1) if n == 0; left, right else }
    left and right enables end(leaves = left.leaves + right.leaves)
}"""


def test_a_recursion_that_branches_without_end_is_stopped_whole(monkeypatch):
    monkeypatch.setattr(limits, "RECURSIVE_INSTANCES", 100)
    fault = Play(BRANCHING, n=-1).fault
    assert fault["kind"] == "limit" and "`Tree` would be inside itself" in fault["message"]


def test_only_the_open_instances_of_one_recursion_count(monkeypatch):
    monkeypatch.setattr(limits, "RECURSIVE_INSTANCES", 100)
    forest = """workflow Forest -> (sizes: list) {
        task trees = Tree(n = 5) { for each i in range(10) }
        start enables trees
        trees enables end(sizes = trees.leaves)
    }\n"""
    assert Play(forest + BRANCHING).outputs == {"sizes": [32] * 10}
    in_turn = BRANCHING.replace("left, right else }", "left else }\n left enables right")
    assert Play(in_turn, n=8).outputs == {"leaves": 256}


def test_a_long_path_is_abridged_for_messages():
    assert abridged("/".join("abcdefghijkl")) == "/".join("abcdefghijkl")
    assert abridged("/".join("abcdefghijklm")) == "a/b/c/d/…5 more…/j/k/l/m"


@pytest.mark.parametrize(("verdict", "state"), [("approved", "done"), ("rejected", "failed")])
def test_next_chooses_the_way_through_a_drawn_structure(play, verdict, state):
    structure = "structure Review { initial new; new -> read; read -> approved, rejected"
    structure += "; success approved; failure rejected }\n"
    found = play(structure + one_task(f'is Review {{ in read compute next = "{verdict}" }}'))
    assert ([event.state for event in found.entries("t")], found.ending.state) == (["new", "read", verdict], state)


@pytest.mark.parametrize(("divisor", "state"), [(1, "committed"), (0, "aborted")])
def test_two_tasks_commit_together_or_not_at_all(play, divisor, state):
    found = play(f"""workflow W {{
        task debit is two_phase
        task credit -> (x) is two_phase {{ compute x = 1 / {divisor} }}
        start enables debit
        start enables credit after 1 s
        [debit, prepared] and [credit, prepared] enables [debit, committed], [credit, committed]
        [credit, aborted] enables [debit, aborted]
        debit or [debit, aborted] enables end
    }}""")
    assert (found.times("debit", state), found.times("credit", state)) == ([1], [1])


def test_the_loser_of_a_race_for_signals_that_have_both_come_leaves_its_own_for_the_next(play):
    run = play("""workflow W -> (n: int) {
        task send_a { send "a" }; task send_b(n = 7) { send "b" }
        task a { wait signal "a" }; task b { wait signal "b" }; task again -> (n: int) { wait signal "b" }
        start enables send_a, send_b
        start enables a, b after 1 s
        a cancels b; b cancels a
        a enables again
        again enables end(n = again.n)
    }""")
    assert run.outputs == {"n": 7} and run.endings("b") == {"cancelled": 1}


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_a_task_that_does_not_succeed_keeps_nothing(play, ending):
    found = play(f"""resource bed
    workflow W {{
        task seat {{ keeps bed; wait 2 s }}
        start enables seat; start enables [seat, {ending}] after 1 s
        [seat, {ending}] enables seat; seat enables end
    }}""")
    assert found.times("seat", "done") == [3]
