"""Tests functions that change their module's data in place, in a worker that serves several calls."""

import pytest

import wfexec

FLOW = """workflow W(items: list[int]) -> (found) { task t -> (x) { for each item in items; python "steps:f" }
    start enables t; t enables end(found = t.x) }"""
FRAME = 'pandas.DataFrame({"grams": [4000.0]})'


@pytest.mark.parametrize(
    ("definition", "change"),
    [
        (f"@functools.cache\ndef load(): return {FRAME}", 'frame = load(); frame["grams"] = frame["grams"] / 1000'),
        (f"DATA = {FRAME}", 'frame = DATA; frame.loc[0, "grams"] /= 1000'),
        (f"frame = {FRAME}", 'frame.eval("grams = grams / 1000", inplace=True)'),
    ],
)
def test_each_call_gets_the_data_as_it_was_loaded(project, definition, change):
    steps = f"import functools, pandas\n{definition}\ndef f(item):\n    {change}\n    return float(frame.grams[0])\n"
    assert wfexec.run(project.flow(FLOW, steps), {"items": [1, 2, 3]}, jobs=1).outputs == {"found": [4, 4, 4]}
    assert wfexec.run("flow.wfsl", {"items": [3]}, reuse=True).reuse.again == []


@pytest.mark.parametrize("steps", ["def f(item, seen=[]):", "seen = []\ndef f(item):"])
def test_a_result_that_rests_on_earlier_calls_is_not_reused(project, steps):
    wfexec.run(project.flow(FLOW, f"{steps} seen.append(item); return len(seen)"), {"items": [1, 2]}, jobs=1)
    assert wfexec.run("flow.wfsl", {"items": [2]}, reuse=True).outputs == {"found": [1]}
