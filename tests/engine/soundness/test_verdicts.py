"""What `check --sound` says of small workflows."""

import pytest

import wfexec
from support import problems_of, program_of
from wfresources.folders import sample_workflows

TASKS = "abcde"


def text_of(rules, more="", **tasks):
    words = rules.replace(",", " ").replace(";", " ").replace("[", " ").replace("(", " ").replace(")", " ").split()
    declared = "; ".join(f"task {name} {tasks.get(name, '')}" for name in TASKS if name in words)
    return f"workflow W(x: bool = true) {{\n{declared}\n{rules.replace('; ', chr(10))}\n}}\n{more}"


def verdict(*parts, **options):
    text = text_of(*parts, **options)
    assert not [problem for problem in problems_of(text) if problem.severity == "error"]
    return wfexec.check_soundness(program_of(text))


def codes(*parts, **options):
    return sorted({flaw.problem.code for flaw in verdict(*parts, **options).flaws})


@pytest.mark.parametrize(
    "rules",
    [
        "start enables a, b; a and b enables end",
        "start enables one of { a if x; b if not x }; a or b enables end",
        "start enables some of { a if x; b if x; c if x }; some of (a, b, c) enables end",
        "start enables a; a enables one of { a if x; end else }",
        "start enables a, b, c; 2 of (a, b, c) enables d; d enables end",
        "start enables a, b, c; a and b enables stop; a and c enables end",
        "start enables a, b; a cancels b; b cancels a; a or b enables end",
        "start enables a; [a, executing] enables b after 1 h while [a, executing]; a enables end",
        "start enables a; [a, failed] enables b; a or b enables end",
        "start enables a; a enables one of { end if x; fail else }",
        "start enables a, b; a enables a; b enables stop",
        "start enables a; a enables b; a enables one of { a if x; end else }",
        'start enables a; a and signal "go" enables end',
        'start enables a; a enables end; signal "halt" enables stop',
        "start enables a; [a, emitted] enables b; up to 3 times b enables c; a enables end",
    ],
)
def test_sound(rules):
    assert (verdict(rules).is_sound, codes(rules)) == (True, [])


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("start enables one of { a if x; b else }; a and b enables c; c enables end", ["dead-task", "deadlock"]),
        ("start enables a; a enables end if x", ["deadlock"]),
        ("start enables a; a enables b if x; a and b enables c; a enables end", ["leftover"]),
        ("start enables a, b; [a, failed] enables c; a and b enables end", ["deadlock"]),
        ("start enables a; a enables one of { end if x; b else }; b enables c; c enables b", ["endless-loop"]),
        ("start enables a, b; a enables a; a and b enables stop if x", ["unbounded"]),
        ("start enables a; a enables a, a; a enables end", ["unbounded"]),
        ("start enables a; a enables end; b enables c", ["dead-task"]),
        ("start enables a; a enables stop; a enables b after 1 s", ["dead-task"]),
        ("start enables a, b; a enables c while [b, executing]; c enables end", ["deadlock"]),
        ("start enables a; [a, emitted] enables b; 2 times b enables c; a enables end", ["deadlock"]),
    ],
)
def test_unsound(rules, expected):
    assert (verdict(rules).is_sound, codes(rules)) == (False, expected)


def test_a_trace_is_the_shortest_and_says_each_choice():
    rules = (
        "start enables a; a enables one of { a if x; b if x; c else }; b enables d; d enables end; c enables end if x"
    )
    (flaw,) = verdict(rules).flaws
    assert [step.text.partition(" line")[0] for step in flaw.trace] == [
        "it starts",
        "`a` ends, and",
        "`c` ends, and the condition on",
    ]
    assert flaw.trace[1].text.endswith("chooses `c`") and flaw.trace[2].text.endswith("is false")


def test_two_phase_commit_is_sound_only_with_its_abort_rules():
    rules = (
        "start enables a, b; [a, prepared] and [b, prepared] enables [a, committed], [b, committed]; "
        "a and b enables end; [a, aborted] enables end"
    )
    tasks = dict.fromkeys("ab", "is two_phase")
    assert codes(rules, **tasks) == ["deadlock"]
    both_ways = "; [a, aborted] enables [b, aborted]; [b, aborted] enables [a, aborted]"
    assert codes(rules + both_ways, **tasks) == []


@pytest.mark.parametrize(("order", "expected"), [("a enables b", []), ("b enables a", ["dead-task", "deadlock"])])
def test_signals_are_followed_between_inner_workflows(order, expected):
    more = f"""workflow Client {{ task a {{ send "ask" }}; task b {{ wait signal "reply" }}
        start enables {order[0]}; {order}; {order[-1]} enables end }}
    workflow Server {{ task a {{ wait signal "ask" }}; task b {{ send "reply" }}
        start enables a; a enables b; b enables end }}"""
    assert codes("start enables a, b; a and b enables end", more, a="= Client", b="= Server") == expected


def test_a_server_that_is_started_for_each_request_does_not_pile_up():
    more = """workflow Server { task a { send "reply" }; start enables a; a enables end }
    workflow Client { task a { send "ask" }; task b { wait signal "reply" }
        start enables a; a enables b; b enables one of { a chance 50%; end else } }"""
    assert codes('start enables a; signal "ask" enables b; a or b enables end', more, a="= Client", b="= Server") == []


def test_a_signal_that_loses_a_race_is_no_flaw():
    more = """workflow Sender { task a { send "yes" }; task b { send "no" }; start enables a, b; a and b enables end }
    workflow Taker { task a { wait signal "yes" }; task b { wait signal "no" }
        start enables a, b; a cancels b; b cancels a; a or b enables end }"""
    assert codes("start enables a, b; a and b enables end", more, a="= Sender", b="= Taker") == []


def test_resources_that_are_kept_in_opposite_orders_deadlock():
    rules = "start enables a, b; a enables c; b enables d; c and d enables end"
    tasks = {"a": "{ keeps r }", "b": "{ keeps s }", "c": "{ needs s; releases r }", "d": "{ needs r; releases s }"}
    assert "deadlock" in codes(rules, "resource r\nresource s", **tasks)


def test_an_inner_workflow_is_explored_by_itself():
    (flaw,) = verdict(
        "start enables a; a enables end", "workflow V(y: bool = true) { start enables end if y }", a="= V"
    ).flaws
    assert (flaw.workflow, flaw.problem.code) == ("V", "deadlock")


def test_recursion_is_sound_only_with_a_way_out():
    assert codes("start enables one of { a if x; end else }; a enables end", a="= W") == []
    assert codes("start enables a; a enables end", a="= W") == ["endless-loop"]


def test_signals_whose_names_are_worked_out_leave_it_undecided():
    found = verdict("start enables a, b; a and b enables end", a='{ send "x" + "y" }', b='{ wait signal "xy" }')
    assert found.is_sound is None and "names of signals" in found.flaws[0].problem.message


BRANCHES = {
    "plain": "start enables a{n}; a{n} enables b{n}; b{n} enables c{n}",
    "choice": "start enables a{n}; a{n} enables one of {{ b{n} if x; c{n} else }}; b{n} enables c{n}",
    "loop": "start enables a{n}; a{n} enables b{n}; b{n} enables one of {{ a{n} if x; c{n} else }}",
    "race": "start enables a{n}, b{n}; a{n} cancels b{n}; b{n} cancels a{n}; a{n} or b{n} enables c{n}",
    "failure": "start enables a{n}; [a{n}, failed] enables fail; a{n} enables b{n}; b{n} enables c{n}",
}


def twenty(kind):
    lines = [f"task a{n}; task b{n}; task c{n}; {BRANCHES[kind].format(n=n)}" for n in range(20)]
    return program_of(
        "\n".join(["workflow W(x: bool = true) {", *lines, " and ".join(f"c{n}" for n in range(20)) + " enables end }"])
    )


@pytest.mark.parametrize("kind", BRANCHES)
def test_twenty_independent_branches_take_few_states(kind):
    found = wfexec.check_soundness(twenty(kind))
    assert found.is_sound and found.states < 200


def test_at_its_limit_it_is_undecided_and_never_sound():
    found = wfexec.check_soundness(twenty("choice"), seconds=0)
    assert found.is_sound is None and [flaw.problem.code for flaw in found.flaws] == ["undecided"]


@pytest.mark.parametrize("sample", sample_workflows(), ids=lambda path: path.parent.name)
def test_the_samples_are_sound(sample):
    assert wfexec.check_soundness(sample).is_sound


@pytest.mark.long
def test_the_command_gives_the_verdict_with_its_trace(project):
    project.flow(text_of("start enables a; a enables end if x"))
    assert project.json("check", "flow.wfsl")["sound"] is None
    found = project.json("check", "flow.wfsl", "--sound", code=1)
    assert (found["sound"], found["problems"][0]["code"], len(found["problems"][0]["trace"])) == (False, "deadlock", 2)
    assert "2. `a` ends" in project.wfexec("check", "flow.wfsl", "--sound", code=1).stderr
    project.flow(text_of("start enables a; a enables end"))
    assert project.json("check", "flow.wfsl", "--sound") == {"problems": [], "sound": True}


def test_a_straggler_of_a_cancelled_task_is_absorbed_as_in_a_run():
    """Were `c` started twice, its gate to `d` would be left with a token."""
    rules = "start enables a, b; 1 of (a, b) enables c; [c, executing] cancels c"
    assert codes(f"{rules}; start and [c, cancelled] enables d; d enables end") == []


@pytest.mark.parametrize(("first", "second", "expected"), [(0, 1, []), (1, 0, ["deadlock"])])
def test_priorities_order_the_queues_as_in_a_run(first, second, expected):
    tasks = {"a": f"{{ keeps bed; priority {first} }}", "b": f"{{ needs bed; priority {second} }}"}
    for order in ("a, b", "b, a"):
        found = codes(f"start enables {order}; a and b enables end", "resource bed", **tasks)
        assert [code for code in found if code != "dead-task"] == expected


COPIES = "for each i in [1, 2, 3]"
COMMITS = "start enables a; [a, prepared] enables [a, committed]; a enables end"


@pytest.mark.parametrize(
    ("rules", "tasks"),
    [
        ("start enables a; a enables end", {"a": f"{{ {COPIES}; keeps seat }}"}),
        ("start enables a; a enables end", {"a": "= V"}),
        ("start enables a; a enables b; b enables end", {"a": "{ keeps seat }", "b": f"{{ {COPIES}; releases seat }}"}),
        (COMMITS, {"a": f"is two_phase {{ {COPIES}; needs seat }}"}),
        (COMMITS, {"a": f"is two_phase {{ {COPIES}; limit 2 }}"}),
    ],
)
def test_copies_that_can_block_leave_it_undecided(rules, tasks):
    inner = f"workflow V {{ task k {{ {COPIES}; keeps seat }}; start enables k; k enables end }}"
    more = "resource seat { capacity 2 }\n" + (inner if "= V" in tasks.values() else "")
    assert verdict(rules, more, **tasks).is_sound is None


@pytest.mark.parametrize("task", [f"{{ {COPIES}; needs seat; limit 2 }}", f"= V {{ {COPIES}; needs seat }}"])
def test_copies_that_end_by_themselves_are_sound(task):
    assert verdict("start enables a; a enables end", "resource seat; workflow V { start enables end }", a=task).is_sound


@pytest.mark.parametrize(
    ("output", "rules", "expected"),
    [
        ("v: int", "a enables one of { end(v = 1) if x; b else }; b enables end", ["missing-output"]),
        ("v: int", "a enables b; a enables end(v = 1) if x; b enables end", ["missing-output"]),
        ("v: int", "start enables b; a enables end(v = 1); b enables stop", ["missing-output"]),
        ("v: int", "a enables b, end(v = 1); b enables end", []),
        ("v: int", "a enables one of { end(v = 1) if x; b else }; b enables fail", []),
        ("v: int = 0", "a enables one of { end(v = 1) if x; b else }; b enables end", []),
    ],
)
def test_every_ending_must_have_its_outputs(output, rules, expected):
    text = f"workflow W(x: bool = true) -> ({output}) {{ task a; task b; start enables a; {rules} }}"
    assert [flaw.problem.code for flaw in wfexec.check_soundness(program_of(text)).flaws] == expected


@pytest.mark.parametrize(("ending", "expected"), [("a", ["not-enough"]), ("a or [a, failed]", [])])
def test_a_rule_that_ends_copies_too_soon_needs_a_rule_for_the_failure(ending, expected):
    rules = f"start enables a, b; b enables [a, enough]; {ending} enables end"
    assert codes(rules, a=f"{{ {COPIES}; at least 2 }}") == expected


def test_what_a_cancelled_inner_workflow_has_kept_is_free_again():
    more = """resource bed
    workflow V { task k { keeps bed }; task r { releases bed }; start enables k; k enables r; r enables end }"""
    rules = "start enables a, b; b cancels a; a or [a, cancelled] enables c; c enables end"
    assert codes(rules, more, a="= V", c="{ needs bed }") == []


def test_not_enough_is_reported_at_the_task_and_not_at_the_workflow_that_it_uses():
    rules = "start enables a, b; b enables [a, enough]; a enables end"
    inner = "workflow Inner { task i; start enables i; i enables end }"
    flaws = verdict(rules, inner, a=f"= Inner() {{ {COPIES}; at least 2 }}").flaws
    assert [(flaw.problem.code, flaw.to_json()["line"]) for flaw in flaws] == [("not-enough", 2)]


def test_a_race_in_a_loop_that_cancels_its_loser_is_sound():
    race = "c enables a, b; 1 of (a, b) enables d; 1 of (a, b) cancels a, b"
    assert codes(f"start enables c; {race}; d enables one of {{ c if x; end else }}") == []


@pytest.mark.parametrize(
    ("rules", "needs", "is_sound"),
    [
        ("[a, emitted] enables b; a enables end", "needs db", None),
        ("a enables c; [a, emitted] and once c enables b; c enables end", "", None),
        ("[a, emitted] enables b; a enables end", "", True),
    ],
)
def test_a_stream_that_waits_for_its_own_end_is_never_sound(rules, needs, is_sound):
    tasks = {"a": f"-> (v: int) {{ emits 1500; {needs} }}", "b": f"{{ {needs} }}"}
    assert verdict(f"start enables a; {rules}", "resource db", **tasks).is_sound is is_sound


@pytest.mark.parametrize(
    ("seat", "rule"),
    [("", "priority 3; preempts"), ("", "batch 2 within 1 s"), ("{ queue 0 }", "priority 3")],
)
def test_rules_of_a_queue_leave_it_undecided_only_if_the_resource_can_be_withheld(seat, rule):
    rules = "start enables a, b; a and b enables c; c enables end"
    more = f"resource seat {seat}"
    own = f"{{ needs seat; {rule} }}"
    assert verdict(rules, more, a=own, b="{ keeps seat }", c="{ releases seat }").is_sound is None
    assert verdict(rules, more, a=own, b="{ needs seat }").is_sound
