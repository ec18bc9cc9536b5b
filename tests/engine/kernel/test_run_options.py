"""Tests runs that keep going after a failure or stop at a task, and the budgets of cores and memory."""

import pytest

from support import Play, program_of
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished, Resumed, SetOptions
from wfexec.runtime.run_options import checked_options

PIPELINE = """
    workflow W {
        task prepare { shell "" }
        task each = Sample(name = s) { for each s in ["A", "B", "C"]; limit 2 }
        task side { shell "" }; task later { shell "" }; task merge { shell "" }
        start enables prepare, side
        prepare enables each
        side enables later after 1 min
        some of (each, later) enables merge
        merge enables end
    }
    workflow Sample(name: text) {
        task map { shell "" }; task sort { shell "" }
        start enables map; map enables sort; sort enables end
    }
"""


def play(failing=(), **options):
    def site(effect):
        if isinstance(effect, Launch):
            has_failed = (effect.title or effect.task) in failing
            return Faulted(effect.key, Fault("exit", "no")) if has_failed else Finished(effect.key, {})
        return None

    given = {"python": None, "keep_going": False, "until": (), "force": (), "memory": None} | options
    return Play(PIPELINE, site=site, first=[checked_options(program_of(PIPELINE), "W", **given)], rebuilds=True)


def launched(played):
    return sorted(launch.title or launch.task for launch in played.launches)


def test_all_that_does_not_depend_on_a_failure_still_runs_and_the_rest_runs_on_resuming():
    failing = ["each[A]/map"]
    assert "later" not in launched(play(failing))
    played = play(failing, keep_going=True)
    others = ["each[B]/map", "each[B]/sort", "each[C]/map", "each[C]/sort", "later", "prepare", "side"]
    assert launched(played) == ["each[A]/map", *others]
    assert (played.ending.state, played.ending.data["fault"]["task"]) == ("failed", "each/map")
    failing.clear()
    played.effects.clear()
    played.events.clear()
    played.give(Resumed(retries=True))
    assert (launched(played), played.ending.state) == (["each[A]/map", "each[A]/sort", "merge"], "done")


def test_a_run_that_keeps_going_fails_even_if_it_reaches_its_end():
    text = 'workflow W { task a { shell "" }; task b { wait 1 s }; start enables a, b; b enables stop }'
    played = Play(
        text, site=lambda effect: Faulted(effect.key, Fault("exit", "no")), first=[SetOptions(keeps_going=True)]
    )
    assert played.ending.state == "failed"


@pytest.mark.parametrize(
    ("until", "expected"),
    [
        (["prepare"], ["prepare"]),
        (["each/map"], ["each[A]/map", "each[B]/map", "each[C]/map", "prepare"]),
        (["later", "prepare"], ["later", "prepare", "side"]),
        (["each", "each/map"], [f"each[{s}]/{task}" for s in "ABC" for task in ("map", "sort")] + ["prepare"]),
    ],
)
def test_a_run_stops_after_the_tasks_that_lead_to_one(until, expected):
    played = play(until=until)
    assert (launched(played), played.ending.state, played.ending.data["is_partial"]) == (expected, "cancelled", True)


def test_a_failure_on_the_way_is_still_a_failure():
    assert play(["each[B]/map"], until=["each/map"]).ending.state == "failed"


def waves(settings, jobs, memory=0):
    """The tasks that run together, if the oldest attempt ends each time."""
    tasks = "; ".join(f'task {name} {{ shell ""; {setting} }}' for name, setting in settings.items())
    text = f"workflow W {{ {tasks}; start enables {', '.join(settings)}; {' and '.join(settings)} enables end }}"
    played = Play(text, jobs=jobs, first=[SetOptions(memory=memory)], rebuilds=True)
    found = []
    while running := played.kernel.attempts_in_flight:
        found.append("".join(launch.task for launch in running))
        played.give(Finished(running[0].key, {}))
    assert played.ending.state == "done"
    return found


def test_cores_are_a_budget_and_a_large_job_is_not_starved():
    assert waves({"a": "cores 2", "b": "cores 2"}, jobs=2) == ["a", "b"]
    assert waves({"a": "", "b": "cores 3", "c": "", "d": "cores 64"}, jobs=3) == ["a", "b", "c", "d"]
    assert waves({"a": "cores 2", "b": "", "c": "cores 2"}, jobs=3) == ["ab", "bc", "c"]


def test_memory_is_a_budget():
    settings = {"a": "memory 6 GB", "b": "memory 4 GB", "c": "memory 5 GB", "d": "memory 99 GB"}
    assert waves(settings, jobs=8, memory=10**10) == ["ab", "bc", "c", "d"]
