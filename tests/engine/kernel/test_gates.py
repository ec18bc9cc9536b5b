"""Gates against plain arithmetic on the times at which their tokens come."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import Play

NAMES = "abcd"


def play(trigger, arrivals, **options):
    """Each task succeeds at each of its times, with that time as its output. `after` notes what the gate saw."""
    lines = [f"task {name}(t: int = 0) -> (t: int) {{ compute t = t }}" for name in NAMES]
    lines += [f"start enables {name}(t = {time}) after {time} s" for name, times in arrivals.items() for time in times]
    lines += ["task opened(saw = 0)", trigger, "start enables stop after 1 h"]
    return Play("workflow W {\n" + "\n".join(lines) + "\n}", **options)


@st.composite
def arrivals(draw, least=0, most=4):
    """Distinct moments, dealt out to the tasks."""
    times = iter(draw(st.permutations(range(1, 17))))
    return {name: sorted(next(times) for _ in range(draw(st.integers(least, most)))) for name in NAMES}


trees = st.recursive(
    st.sampled_from(NAMES),
    lambda inner: st.tuples(st.sampled_from(["and", "or"]), inner, inner) | st.tuples(st.integers(2, 3), inner),
    max_leaves=5,
)


def as_text(tree):
    match tree:
        case (int(count), inner):
            return f"({count} times {as_text(inner)})"
        case (word, left, right):
            return f"({as_text(left)} {word} {as_text(right)})"
    return tree


def openings(tree, times):
    match tree:
        case (int(count), inner):
            return openings(inner, times)[count - 1 :: count]
        case ("and", left, right):
            return list(map(max, openings(left, times), openings(right, times)))
        case ("or", left, right):
            return sorted(openings(left, times) + openings(right, times))
    return times[tree]


@pytest.mark.long
@given(trees, arrivals())
def test_any_tree_of_and_or_and_times_opens_when_it_should(tree, times):
    assert play(f"{as_text(tree)} enables opened", times).times("opened") == openings(tree, times)


@given(st.integers(1, 4), arrivals(least=1, most=1))
def test_n_of_opens_once_on_the_nth_and_absorbs_the_rest(count, times):
    moments = sorted(time for (time,) in times.values())
    assert play(f"{count} of (a, b, c, d) enables opened", times).times("opened") == [moments[count - 1]]


@given(arrivals(most=1))
def test_some_of_opens_on_the_last_that_can_come(times):
    moments = sorted(time for own in times.values() for time in own)
    assert play("some of (a, b, c, d) enables opened", times).times("opened") == moments[-1:]


@pytest.mark.long
@given(st.integers(1, 4), arrivals())
def test_up_to_takes_full_batches_and_then_the_remainder(size, times):
    batches = [times["a"][start : start + size] for start in range(0, len(times["a"]), size)]
    found = play(f"up to {size} times a enables opened(saw = a.t)", times)
    assert [inputs["saw"] for inputs in found.inputs("opened")] == batches


@given(arrivals(least=1))
def test_once_is_never_spent(times):
    expected = [max(time, times["a"][0]) for time in times["b"]]
    assert play("once a and b enables opened", times).times("opened") == expected


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=5))
def test_parallel_streams_stay_paired_whichever_finishes_first(durations):
    starts = "\n".join(f"start enables a(n = {n}, d = {a}), b(n = {n}, d = {b})" for n, (a, b) in enumerate(durations))
    found = Play(f"""
        workflow W {{
            task a = Slow; task b = Slow; task pair(both)
            {starts}
            a and b enables pair(both = [a.n, b.n])
            pair enables end
        }}
        workflow Slow(n: int, d: int) -> (n: int) {{ start enables end(n = n) after d }}
    """)
    assert [inputs["both"] for inputs in found.inputs("pair")] == [[n, n] for n in range(len(durations))]


@pytest.mark.long
@given(trees, arrivals())
def test_a_kernel_that_is_saved_and_restored_at_every_step_does_the_same(tree, times):
    rules = f"{as_text(tree)} enables opened(saw = uniform(0, 1))\n2 of (a, b, c) enables opened\n"
    rules += "some of (c, d) enables opened"
    assert play(rules, times, rebuilds=True).events == play(rules, times).events


def test_a_join_tells_what_it_holds():
    play = Play("workflow W { task a; task b { wait 1 s }; start enables a, b; start or (a and b) enables end }")
    held = [(e.time, e.data["path"], e.data["has"], e.data["needs"]) for e in play.events if e.kind == "gate"]
    assert held == [(0, [1], 1, 2), (1, [1], 0, 2)]


RACE = """workflow W {{
    task a {{ wait 1 s }}; task b {{ wait 9 s }}; task c {{ wait 12 s }}; task first {{ wait 20 s }}
    start enables a, b, c; {trigger} enables first; a cancels first after 2 s; c enables end
    {more}
}}"""


@pytest.mark.parametrize(
    "trigger", ["1 of (a, b)", "1 of (a, b, c)", "1 of (a, 1 of (b, c))", "once start and 1 of (a, b)"]
)
def test_a_straggler_does_not_start_a_cancelled_task_again(play, trigger):
    found = play(RACE.format(trigger=trigger, more=""))
    assert (found.endings("first"), found.ending.state, found.warnings) == ({"cancelled": 1}, "done", [])


@pytest.mark.parametrize("more", ["b enables a", "a cancels b after 3 s; start enables a after 9 s"])
def test_after_a_cancel_the_next_round_opens_once_the_stragglers_have_come_or_cannot(play, more):
    found = play(RACE.format(trigger="1 of (a, b)", more=more))
    assert (found.times("first"), found.warnings) == ([1, 10], [])


@pytest.mark.parametrize(
    "sender", ['task s { send "x" }', "task s = Sends()", 'task s { send "x" + text(none ?? "") }']
)
@pytest.mark.parametrize("branch", ["h", 'signal "x"'])
def test_some_of_waits_for_what_its_own_workflow_can_still_send(play, sender, branch):
    found = play(f"""workflow W {{
        {sender}; task a; task h; task j
        start enables a; start enables s after 2 s; signal "x" enables h
        some of (a, {branch}) enables j; j enables end
    }}
    workflow Sends {{ task inner {{ send "x" }}; start enables inner; inner enables end }}""")
    assert found.times("j") == [2]


def test_a_join_that_only_a_waiting_token_holds_back_says_what_to_write(play):
    loop = """workflow W {{
        task s; task c; task k; {}
        start enables s; s enables c
        j and c enables k
        k enables one of {{ s if runs(k) < 3; end else }}
    }}"""
    choice = "task a; task b; {} enables some of {{ a if true; b if false }}; some of (a, b) enables {}"
    message = play(loop.format("task j; " + choice.format("s", "j"))).fault["message"]
    assert "a token that waits on line 4 could still bring" in message
    assert "into a workflow of their own" in message
    advised = loop.format("task j = Choice(); s enables j") + f"\nworkflow Choice {{ {choice.format('start', 'end')} }}"
    assert play(advised).endings("k") == {"done": 3}


@pytest.mark.parametrize(("paid_after", "expected"), [("invoice", [1]), ("invoice and ship", [1, 4])])
def test_a_token_that_follows_from_an_opening_is_not_its_straggler(play, paid_after, expected):
    found = play(f"""workflow W {{
        task deposit {{ wait 1 s }}; task invoice {{ wait 3 s }}; task ship {{ wait 1 s }}; task paid {{ wait 1 s }}
        start enables deposit, invoice; 1 of (deposit, paid) enables ship; {paid_after} enables paid; paid enables end
    }}""")
    assert found.times("ship") == expected


def test_a_race_in_a_loop_starts_afresh_although_older_work_leads_into_the_next_round(play):
    found = play("""workflow W {
        task a { wait 1 + 9 * runs(won) }; task b { wait 2 s }; task slow { wait 5 s }; task won
        start enables a, b, slow; a cancels b; b cancels a; 1 of (a, b) enables won
        won and slow enables one of { a, b, slow if runs(won) < 2; end else }
    }""")
    assert (found.times("won"), found.ending.state) == ([1, 7], "done")


def race_in_a_loop(play, times_of_a, times_of_b, rules):
    return play(f"""workflow W {{
        task go; task won; task before {{ wait 2 s }}; task slow {{ wait 1.5 s }}
        task a {{ wait {times_of_a}[runs(won)] }}; task b {{ wait {times_of_b}[runs(won)] }}
        start enables go; go enables a; {rules}
        won enables one of {{ go if runs(won) < 3; end else }}
    }}""")


@pytest.mark.parametrize(
    ("times_of_a", "times_of_b", "expected"),
    [([1, 1, 1], [9, 9, 9], [1, 2, 3]), ([1, 1, 9], [9, 3, 9], [1, 2, 11]), ([1, 9, 1], [9, 1, 9], [1, 2, 3])],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_race_that_cancels_its_loser_acts_alike_in_every_round(play, times_of_a, times_of_b, expected, order):
    rules = ["1 of (a, b) enables won", "go enables b", "1 of (a, b) cancels a, b"][::order]
    found = race_in_a_loop(play, times_of_a, times_of_b, "; ".join(rules))
    cancelled = found.endings("a").get("cancelled", 0) + found.endings("b").get("cancelled", 0)
    assert (found.times("won"), cancelled, found.ending.state, found.warnings) == (expected, 3, "done", [])


@pytest.mark.parametrize(
    "rules",
    [
        "go enables b after 2 s; 1 of (a, b) cancels a, b",
        "go enables before; before enables b; 1 of (a, b) cancels a, b, before",
        "go enables b, slow; 1 of (a, b, slow) cancels a, b, slow",
        "go enables b, slow; 1 of (a, b and slow) cancels b, slow",
        "go enables b; 1 of (a, b or [b, cancelled]) cancels a, b",
    ],
)
def test_a_race_in_a_loop_may_cancel_a_loser_of_any_shape(play, rules):
    found = race_in_a_loop(play, [1, 1, 1], [9, 9, 9], f"{rules}; 1 of (a, b) enables won")
    assert (found.times("won"), found.ending.time, found.ending.state) == ([1, 2, 3], 3, "done")


def test_a_race_still_absorbs_a_straggler_whose_earlier_step_it_has_not_cancelled(play):
    found = play("""workflow W {
        task a { wait 1 s }; task before { wait 2 s }; task b { wait 1 s }; task later { wait 5 s }
        start enables a, before; before enables b, later; 1 of (a, b) cancels a, b, later; later enables end
    }""")
    assert (found.endings("later"), found.ending.state) == ({"done": 1}, "done")
