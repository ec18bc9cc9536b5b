"""The simulator's short cut must leave the same figures as the kernel's own steps."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import first_few, program_of
from wfexec.simulation.replication import Replication
from wfexec.simulation.study import prepare
from wfexec.simulation.summary import Summary
from wfsl.api import refuse_errors
from wfsl.check.program import check_program

TAKES = [
    "",
    "takes 3 min",
    "takes exponential(4 min)",
    "takes uniform(0 s, 5 min)",
    "takes 1 min + gamma(2 min, 1 min)",
]
NEEDS = ["", "needs p", "needs p", "needs q", "needs q", "needs p, q", "needs 2 q"]
EXTRAS = [*[""] * 9, "priority 1", "patience 4 min", "fails 5%", "limit 1", "deadline 5 min", "timeout 4 min"]
RULES = [
    *["{a} enables {b}"] * 4,
    "{a} enables one of {{ {b} chance 30%; {c} else }}",
    "{a} enables one of {{ {b} chance 70%; {c} chance 30% }}",
    "{a} enables one of {{ {a} chance 30%; {b} else }}",
    "{a} enables one of {{ {b} if {a}.x > 0.5; {c} else }}",
    "{a} enables one of {{ {a} if runs({a}) < 2; {b} else }}",
    "{a} enables {b}, {c}",
    "{a} enables {b} after 1 min",
    "{a} enables {b}; [{a}, failed] enables end",
    "{a} enables {b}; {a} cancels t0",
]
LINES = [
    "",
    "shift 2 p from 00:00 to 03:00; shift p from 04:00 to 00:00",
    "break q from 01:00 to 02:00",
    "measure w = wait",
]


@st.composite
def models(draw):
    names = [f"t{number}" for number in range(draw(st.integers(1, 4)))]
    lines = ["start enables t0" + draw(st.sampled_from(["", "", f", {names[-1]}"]))]
    for number, name in enumerate(names):
        later = [*names[number + 1 :], "end"]
        rule = draw(st.sampled_from(RULES)).format(a=name, b=later[0], c=draw(st.sampled_from(later)))
        parts = [draw(st.sampled_from(choices)) for choices in (TAKES, NEEDS, EXTRAS)]
        output, gives = ("-> (x: real)", "gives x = uniform(0, 1)") if ".x" in rule else ("", "")
        lines += [f"task {name} {output} {{ {'; '.join(filter(None, [*parts, gives]))} }}", rule]
    arrivals = draw(st.sampled_from(["every exponential(5 min)", "every 3 min"]))
    extent = draw(st.sampled_from(["cases 80", "length 6 h; warmup 1 h"]))
    scenario = f"scenario s for W {{ arrivals {arrivals}; {extent}; {draw(st.sampled_from(LINES))} }}"
    signature = draw(st.sampled_from(["", "", "(n: int = 1)"]))
    return "\n".join(["resource p", "resource q { capacity 2 }", f"workflow W{signature} {{", *lines, "}", scenario])


@pytest.mark.parametrize("examples", first_few(1, [25, 150]))
def test_both_ways_give_the_same_figures(examples):
    settings(max_examples=examples)(given(models())(hold_both_ways_together))()


def hold_both_ways_together(text):
    refuse_errors(check_program(program := program_of(text)))
    study = prepare(program, None, 0, None, None)
    short, long = (Summary(study, [Replication(study, 0, None, way).run()]).result() for way in (True, False))
    assert rounded(short.to_json()) == rounded(long.to_json())


def test_the_short_cut_is_taken_by_plain_tasks_alone():
    tasks = "task a; task b { takes 1 s }; task c { takes 1 s; fails 1% }"
    text = f"workflow W {{ {tasks}; start enables a, b, c; c enables end }}"
    study = prepare(program_of(text), None, 0, None, None)
    books = Replication(study, 0).world.ledger.books[""].values()
    assert [book.path for book in books if book.station] == ["b"]


def rounded(value):
    """The two ways add up in batches of other sizes."""
    if isinstance(value, dict):
        return {name: rounded(item) for name, item in value.items() if name != "course"}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value
