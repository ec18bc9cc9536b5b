"""Only time in a queue counts as waiting."""

import pytest

from support.timelines import model

FAILING = """resource packer
workflow Book {{
    task pay {{ takes 3 s; fails 100% }}; task car {{ takes 9 s; needs packer }}; task pack {{ needs packer }}
    start enables pay, car; start enables pack after {} s; pay and pack and car enables end
}}"""


def waits(result):
    return result.wait.mean.mean, result.resources["packer"].queue.mean * result.cycle_time.mean.mean


def test_a_task_stops_waiting_when_its_workflow_fails(simulate):
    rules = "start enables book; book or [book, failed] enables end"
    for delay, expected in [(1, 2), (4, 0)]:
        text = model("", "task book = Book()", rules, "cases 1") + "\n" + FAILING.format(delay)
        assert waits(simulate(text)) == pytest.approx((expected, expected))


def test_a_copy_stops_waiting_when_another_fails(simulate):
    tasks = "task a { for each i in [1, 9, 5, 5]; needs packer; takes i; fails (100% if i == 1 else 0%) }"
    text = model("resource packer { capacity 2 }", tasks, "start enables a; a or [a, failed] enables end", "cases 1")
    assert waits(simulate(text)) == pytest.approx((2, 2))


def test_a_task_queues_only_once_its_gate_has_opened(simulate):
    tasks = "task a { needs packer; takes 1 s }; task b { needs packer; takes 6 s }"
    rules = "start enables a, b; start enables [a, executing] after 4 s; a and b enables end"
    assert waits(simulate(model("resource packer", tasks, rules, "cases 1"))) == pytest.approx((2, 2))
