"""Streams, and failed cases that are taken up again."""

import pytest

from support import Play
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Answered, Faulted, Finished, Proceed, Reached, Resumed, Signalled


def generator(length):
    """A site whose only task yields so many numbers."""
    emitted = {}

    def site(effect):
        if isinstance(effect, Launch | Proceed):
            emitted[effect.key] = number = effect.emitted + 1 if isinstance(effect, Launch) else emitted[effect.key] + 1
            return (
                Reached(effect.key, "emitted", {"x": number})
                if number <= length
                else Finished(effect.key, {}, is_stream=True)
            )
        return None

    return site


def stream(rules, more="", buffer=3):
    return f"""workflow W {{
        task g -> (x: int) {{ python "m:g"; buffer {buffer} }}
        task quick; task slow {{ wait 1 s; limit 1 }}; {more}
        start enables g; g enables end; {rules}
    }}"""


@pytest.mark.parametrize(
    ("rules", "times"),
    [
        ("[g, emitted] enables slow", [0, 0, 0, 1, 2, 3]),
        ("[g, emitted] enables quick after 2 s", [0, 0, 0, 2, 2, 2]),
        ("[g, emitted] enables quick; quick enables slow", [0] * 6),
        ("2 times [g, emitted] enables slow", [0, 0, 0, 1, 1, 2]),
        ("[g, emitted] enables slow if g.x > 4", [0] * 6),
    ],
)
def test_a_generator_is_ahead_by_at_most_its_buffer(play, rules, times):
    found = play(stream(rules), site=generator(6))
    assert ([event.time for event in found.events if event.kind == "emit"], found.outputs) == (times, {})


def test_a_backlog_behind_a_quick_stage_pauses_it_too():
    found = Play(stream("[g, emitted] enables quick; quick enables slow"), site=generator(3_000))
    last = [event for event in found.events if event.kind == "emit"][-1]
    assert (last.time > 1_900, found.endings("slow")) == (True, {"done": 3_000})


def test_a_backlog_that_waits_for_the_streams_end_does_not_stop_it():
    rules = "[g, emitted] enables quick; quick enables late; g enables [late, executing]"
    found = Play(stream(rules, "task late"), site=generator(1_100))
    assert len(found.told("emit")) == 1_100


def test_a_batch_larger_than_the_buffer_is_stuck_and_says_why(play):
    assert (
        "room in its buffer of 3"
        in play(stream("5 times [g, emitted] enables quick"), site=generator(9)).fault["message"]
    )


def test_an_empty_stream_succeeds(play):
    assert play(stream("[g, emitted] enables slow"), site=generator(0)).endings("g") == {"done": 1}


def broken_once(*tasks):
    left = set(tasks)

    def site(effect):
        if not isinstance(effect, Launch):
            return None
        if effect.task in left:
            left.remove(effect.task)
            return Faulted(effect.key, Fault("exit", "no"))
        return Finished(effect.key, {"x": effect.inputs.get("n", 0)})

    return site


def revived(play, text, *tasks, **options):
    found = play(text, site=broken_once(*tasks), **options)
    assert found.fault["kind"] == "exit" and found.kernel.can_retry
    found.events = [event for event in found.events if event.kind != "end"]
    found.give(Resumed(retries=True))
    return found


def test_a_join_does_not_go_on_without_what_may_be_tried_again(play):
    text = """workflow W { task a { shell "a" }; task b { shell "b" }; task c
        start enables a, b; some of (a, b) enables c; c enables end }"""
    found = revived(play, text, "b", jobs=2)
    assert (found.endings("c"), len(found.launches)) == ({"done": 1}, 3)


def test_tokens_keep_their_order_through_a_failure(play):
    text = """workflow W -> (xs) { task t(n: int) -> (x: int) { shell "t" }
        start enables t(n = 1), t(n = 2), t(n = 3); 3 times t enables end(xs = t.x) }"""
    assert revived(play, text, "t", jobs=3).outputs == {"xs": [1, 2, 3]}


def test_rules_hear_of_each_earlier_state_once(play):
    text = """workflow W { task t { shell "t" }; task logged; task joined; task later { wait 1 s }
        start enables t; [t, executing] enables logged; t enables later
        [t, initial] and later enables joined; joined enables end }"""
    found = revived(play, text, "t")
    assert (found.endings("logged"), found.endings("joined"), found.warnings) == ({"done": 1}, {"done": 1}, [])


def test_delays_questions_signals_and_resources_are_as_they_were(play):
    text = """resource bed; resource desk
        workflow W { task t { shell "t"; keeps bed }; task ask { human "?"; needs desk }
        task late; task out { releases bed }
        task heard { wait signal "go" }; task rival { needs desk }
        start enables ask, heard, rival, t; start enables late after 1 h
        t and ask and heard and late and rival enables out; out enables end }"""
    found = revived(play, text, "t")
    assert (found.times("late"), found.times("rival")) == ([3600], [])
    found.give(Answered(found.told("question", "question")[-1], "supply", {}), Signalled("go", {}))
    assert found.outputs == {}


def test_a_task_goes_on_in_the_state_where_it_failed(play):
    text = """structure Two { initial new; new -> first; first -> second; second -> over; success over }
        workflow W { task t is Two { in first send "sent"; in second shell "t" }; start enables t; t enables end }"""
    found = revived(play, text, "t")
    assert (len(found.told("signal")), found.outputs) == (1, {})


def test_both_sides_of_a_transfer_begin_again(play):
    text = """workflow W { task a is two_phase { shell "a" }; task b is two_phase { shell "b" }
        start enables a, b; [a, prepared] and [b, prepared] enables [a, committed], [b, committed]
        a and b enables end }"""
    found = revived(play, text, "b")
    assert ([one.task for one in found.launches], found.outputs) == (["a", "b", "a", "b"], {})
