from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import ROOT, edited, problems_of, program_of
from wfsl.edit import declarations, renaming, states, user_input
from wfsl.edit.rule_specs import RuleSpec
from wfsl.edit.specs import HeadSpec, PropertySpec, TaskSpec
from wfsl.edit.user_input import BadEdit
from wfsl.syntax.statements import parse

EVERYTHING = """
resource desk
structure S { initial new; new -> busy; busy -> good; success good }
workflow W(n: int = 1, a: int = 2) -> (r: int = a.x) {
    var total: int = n
    task a(k: int = n) -> (x: int) is S {
        in busy compute x = k + n; check big: x > k; set total = total + x; needs 1 desk
        timeout 1 s; at least 1; for each i in [n for n in range(n)]; on threads; env A = "a.x"; carry "*.a", "b"
        header "H" = k; fails 2% with lost; stateful; checkpoint every 5
    }
    task b(n: int = a.x + a) { sql 'select 1' on text(n) }
    start enables a(k = 3)  # a comment about a
    (a or signal "s") and once [a, busy] enables b if runs(a, busy) > last(a).x after 1 s while [a, busy]
    up to 2 times b enables some of { end(r = a.x) if true after 1 s; a else }
}
planner for W.a { on any { retry } }
layout W { a at 1, 2 }
"""
TALL = """workflow W {
    task t "Label" (a = 1,   # why a
                    b = 2) {
        # how it works
        wait   1 s   # slowly
        TIMEOUT 2 s
    }
}
"""


@pytest.mark.parametrize(
    "text", [EVERYTHING, TALL, *(path.read_text() for path in sorted(ROOT.glob("samples/*/*.wfsl")))]
)
def test_writing_a_spec_back_changes_no_byte(text):
    def rewrite_all(transaction):
        for flow in transaction.program.workflows.values():
            transaction.rewrite(flow.at.statement, HeadSpec.of(flow).lines())
            for member, spec in [
                *((t, TaskSpec.of(t)) for t in flow.tasks),
                *((r, RuleSpec.of(r)) for r in flow.rules),
            ]:
                transaction.rewrite(member.at.statement, spec.lines())

    assert edited(text, rewrite_all) == text


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        (lambda t: t.swapped(t.find("wait"), PropertySpec("wait", "5 s")), "wait   1 s", "wait   5 s"),
        (lambda t: t.swapped(None, PropertySpec("limit", "2")), "2 s\n", "2 s\n        limit 2\n"),
        (lambda t: t.swapped(t.find("timeout"), None), "        TIMEOUT 2 s\n", ""),
        (lambda t: replace(t, label='"New"'), '"Label"', '"New"'),
    ],
)
def test_a_change_to_a_task_touches_nothing_else(change, old, new):
    assert edited(TALL, lambda transaction: declarations.change_task(transaction, "W", "t", change)) == TALL.replace(
        old, new
    )


def test_comments_outlive_what_they_stood_beside():
    text = edited(TALL, lambda transaction: declarations.change_task(transaction, "W", "t", lambda task: TaskSpec("t")))
    assert text == "workflow W {\n    # why a\n    # how it works\n    # slowly\n\n    task t\n}\n"


def task_a(transaction):
    return declarations.task_named(transaction, "W", "a")


@pytest.mark.parametrize(
    ("rename", "count"),
    [
        (lambda r: renaming.rename_task(r, "W", "a", "zz"), 13),
        (lambda r: renaming.rename_value(r, "W", "n", "zz"), 5),
        (lambda r: renaming.rename_value(r, "W", "a", "zz"), 2),
        (lambda r: renaming.rename_value(r, "W", "total", "zz"), 3),
        (lambda r: renaming.rename_input(r, task_a(r), "k", "zz"), 5),
        (lambda r: renaming.rename_output(r, task_a(r), "x", "zz"), 8),
        (lambda r: renaming.rename_output(r, r.workflow("W"), "r", "zz"), 2),
        (lambda r: renaming.rename_resource(r, None, "desk", "zz"), 2),
        (lambda r: renaming.rename_state(r, "S", "busy", "zz"), 6),
        (lambda r: renaming.rename_structure(r, "S", "zz"), 2),
        (lambda r: renaming.rename_declaration(r, "W", "zz"), 3),
    ],
)
def test_renaming_finds_every_reference_and_nothing_else(rename, count):
    text = edited(EVERYTHING, rename)
    assert text.count("zz") == count
    assert [p.code for p in problems_of(text)] == [p.code for p in problems_of(EVERYTHING)]
    assert '"a.x"' in text and "comment about a" in text


@pytest.mark.parametrize("name", ["b", "END", "?!", ""])
def test_a_bad_name_is_refused(name):
    with pytest.raises(BadEdit):
        edited(EVERYTHING, lambda transaction: renaming.rename_task(transaction, "W", "a", name))


@pytest.mark.parametrize("typed", ["1 s; limit 2", "1 }", "x # note", "1\ntask t", '"open'])
def test_a_field_holds_one_expression_and_no_more(typed):
    with pytest.raises(BadEdit):
        user_input.parse_expression(typed)


@given(st.text("a '\"\\\n\r\t#}é\x00", max_size=12))
def test_any_text_comes_back_from_its_quotes(text):
    assert program_of(f"task t {{ shell {user_input.quoted(text)} }}").tasks["t"].operations[0].text == text


def test_a_built_in_structure_is_copied_before_it_is_drawn_on():
    def draw(transaction):
        name = states.own_structure(transaction, declarations.task_named(transaction, "W", "t"))
        states.insert_state(transaction, name, "checking", "executing", "done")
        states.add_transition(transaction, name, "checking", "refused")
        states.set_role(transaction, name, "refused", "failure")
        with pytest.raises(BadEdit, match="never loop"):
            states.add_transition(transaction, name, "checking", "executing")

    text = edited("workflow W { task t; start enables t; t enables end }", draw)
    structure = program_of(text).structures["TStates"]
    assert problems_of(text) == []
    assert (structure.successors["checking"], structure.failure) == (("done", "refused"), ("failed", "refused"))


@given(
    st.integers(0, len(EVERYTHING)),
    st.integers(0, 9),
    st.sampled_from(["", "\n", "}", "{", "'''", "-> (", ",", "#", "task "]),
)
def test_reading_again_after_a_change_gives_what_a_fresh_reading_does(start, length, inserted):
    text = EVERYTHING[:start] + inserted + EVERYTHING[start + length :]
    again, fresh = parse(text, previous=parse(EVERYTHING)), parse(text)
    assert [(s.text, s.rule, at) for s, at in again.offsets.items()] == [
        (s.text, s.rule, at) for s, at in fresh.offsets.items()
    ]
