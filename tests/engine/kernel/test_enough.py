"""`[task, enough]`: rules hear that enough copies have succeeded, or say that those so far must do."""

import pytest

from support import Play, edited, problems_of
from wfsl.edit.renaming import rename_task

# A copy takes as many seconds as its item, and that of 2 fails.
SLOW = "workflow Slow(d: int) -> (y: real) { start enables end(y = 12 / (d - 2)) after d }\n"
HEARD = "start enables t; [t, enough] enables heard(ys = t.y); t enables end(x = t.y)"
CUT_SHORT = "start enables t; start enables [t, enough] after {} s; t enables end(x = [t.items, t.y])"


def flow(more, rules, items="[8, 3, 5, 4]"):
    return f"""workflow W -> (x = none) {{
        task t = Slow(d = d) {{ for each d in {items}; {more} }}
        task heard(ys = none)
        {rules}
    }}
    {SLOW}"""


@pytest.mark.parametrize(
    ("more", "items", "time", "seen", "endings"),
    [
        ("at least 2", "[8, 3, 5, 4]", 4, [12, 6], {"done": 4}),
        ("at least 50%", "[8, 2, 5, 4]", 5, [4, 6], {"done": 3, "failed": 1}),
        ("enough 2", "[8, 3, 5, 4]", 4, [12, 6], {"done": 2, "cancelled": 2}),
        ("", "[8, 3]", 8, [2, 12], {"done": 2}),
        ("at least 0", "[8, 3]", 0, [], {"done": 2}),
        ("at least 50%", "[]", 0, [], {}),
    ],
)
def test_rules_hear_once_that_there_are_enough(play, more, items, time, seen, endings):
    found = play(flow(more, HEARD, items))
    assert (found.times("heard"), found.inputs("heard"), found.endings("t")) == ([time], [{"ys": seen}], endings)


def test_the_whole_goes_on_to_give_every_result(play):
    found = play(flow("at least 2", HEARD))
    assert (found.outputs["x"], found.ending.time) == ([2, 12, 4, 6], 8)


def test_a_task_that_fails_never_had_enough(play):
    found = play(flow("at least 3", HEARD, "[3, 2, 4]"))
    assert (found.fault["kind"], found.times("heard")) == ("expression", [])


def test_an_unspent_token_is_withdrawn_when_the_task_is_cancelled(play):
    rules = """start enables t; start cancels t after 6 s; start enables heard after 7 s
        [t, enough] and heard enables end(x = "spent"); [t, cancelled] enables end"""
    assert play(flow("at least 2", rules)).outputs == {"x": None}


def test_a_join_does_not_wait_for_a_mark_that_has_been_given(play):
    rules = """start enables t, heard; start enables heard after 5 s
        task joined; some of ([t, enough], heard) enables joined; t enables end"""
    assert play(flow("at least 2", rules)).times("joined") == [4, 5]


@pytest.mark.parametrize(
    ("more", "time", "result", "endings"),
    [
        ("", 4.5, [[3, 4], [12, 6]], {"done": 2, "cancelled": 2}),
        ("", 1, [[], []], {"cancelled": 4}),
        ("enough 3", 3.5, [[3], [12]], {"done": 1, "cancelled": 3}),
        ("at least 2", 6, [[3, 5, 4], [12, 4, 6]], {"done": 3, "cancelled": 1}),
        ("", 9, [[8, 3, 5, 4], [2, 12, 4, 6]], {"done": 4}),
    ],
)
def test_a_rule_ends_the_task_with_what_it_has(play, more, time, result, endings):
    found = play(flow(more, CUT_SHORT.format(time)))
    assert (found.outputs["x"], found.endings("t")) == (result, endings)


def test_a_task_that_a_rule_ends_has_had_enough(play):
    found = play(flow("", f"{HEARD}; start enables [t, enough] after 3.5 s"))
    assert (found.times("heard"), found.inputs("heard")) == ([3.5], [{"ys": [12]}])


def test_copies_that_never_started_leave_their_queue(play):
    found = play(flow("needs desk", CUT_SHORT.format(1)) + "resource desk { capacity 0 }")
    assert (found.outputs["x"], found.endings("t")) == ([[], []], {"cancelled": 4})


def test_at_least_holds_even_against_a_rule(play):
    found = play(flow("at least 2", CUT_SHORT.format(3.5)))
    assert (found.fault["kind"], found.ending.time) == ("not_enough", 3.5)


def test_a_rule_does_not_save_a_task_that_is_failing(play):
    assert play(flow("", CUT_SHORT.format(3.5), "[2, 3, 8]")).fault["message"].endswith("(for the item 2)")


def test_a_structure_may_still_have_a_state_of_that_name():
    found = Play("""
        structure S { initial new; new -> busy; busy -> enough, lost; success enough; failure lost }
        workflow W {
            task t is S { for each d in [1, 2]; wait d }
            start enables t; start enables [t, enough] after 5 s; [t, enough] enables end
        }""")
    assert (found.times("t", "enough"), found.outputs) == ([5, 5], {})


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("[heard, enough] enables end", "give it a `for each`"),
        ("start enables [heard, enough]", "give it a `for each`"),
        ("[t, enuogh] enables end", "did you mean `enough`?"),
        ("start enables end while [t, enough]", "has no state `enough`"),
    ],
)
def test_only_a_task_with_copies_has_enough_and_it_never_rests_there(rule, words):
    (problem,) = problems_of(flow("", f"{HEARD}; {rule}"))
    assert words in problem.to_json()["message"]


def test_the_mark_follows_a_renamed_task():
    text = edited(flow("", f"{HEARD}; heard enables [t, enough]"), lambda edit: rename_task(edit, "W", "t", "bids"))
    assert (text.count("[bids, enough]"), problems_of(text)) == (2, [])


@pytest.mark.parametrize("quorum", ["at least 2", "enough 2"])
def test_an_empty_list_does_not_meet_a_count(play, quorum):
    assert play(flow(quorum, HEARD, "[]")).fault["kind"] == "not_enough"
