"""Tests which site the kernel gives work to, and what it does when a site is lost."""

import pytest

from support import Play, one_task
from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import IN_WORKER, Faulted, Finished, Health, Resumed, StopAttempt, Tick, UpdatePolicy

SITES = """
    site lab { dask; slots 2 }
    site annex { dask; slots 1 }
    site cluster { slurm; slots 3; cost 2 }
    group campus { members cluster, lab }
    group labs { members lab, annex }
    group everywhere { members campus, labs }
"""


def play(place, copies=1, more=""):
    return Play(
        one_task(f"(i) {{ shell 's'; for each i in range({copies}); on {place} }}") + SITES + more, rebuilds=True
    )


def sites(found):
    return [launch.site for launch in found.launches]


def stranded(key):
    return Faulted(key, Fault("lost", "its node failed"), is_stranded=True)


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("processes", ["processes"]),
        ("cluster", ["cluster"] * 3),
        ("campus", ["lab"] * 2),
        ("everywhere", ["lab", "lab", "annex"]),
    ],
)
def test_work_fills_the_slots_of_the_cheapest_sites_and_waits_for_those(place, expected):
    assert sites(play(place, copies=9)) == expected


def test_a_full_site_holds_up_no_other():
    text = """workflow W { task a(i) { shell 's'; for each i in range(5); on annex; priority 9 }; task b { shell 's' }
        start enables a, b; a and b enables end }"""
    found = Play(text + SITES)
    assert sites(found) == ["annex", "processes"]
    assert found.kernel.waits_of("a") == ["a slot at `annex` (0 of 1 free)"]


def test_a_compound_tasks_site_is_that_of_the_tasks_inside_which_name_none():
    inner = (
        "workflow Inner { task a { shell 's' }; task b { shell 's'; on lab }; start enables a, b; a and b enables end }"
    )
    assert sites(Play(one_task("= Inner() { on cluster }") + inner + SITES)) == ["cluster", "lab"]


def test_work_moves_when_its_site_is_down_and_comes_back_with_it():
    found = play("campus", copies=4)
    found.give(Health("lab", False, "no answer"))
    assert sites(found) == ["lab"] * 2 + ["cluster"] * 3
    assert [effect.key for effect in found.effects if type(effect) is StopAttempt] == [1, 2]
    found.give(Finished(1, {}), Faulted(2, Fault("lost", "stopped")), Health("lab", True))
    assert (sites(found)[5:], found.endings("t"), found.told("fault")) == (["lab"], {}, [])
    found.give(*(Finished(key, {}) for key in range(3, 7)))
    assert found.outputs == {}


def test_what_a_late_result_has_prepared_is_aborted():
    found = play("campus")
    found.give(Health("lab", False), Finished(1, {}, IN_WORKER))
    assert [(one.settles, one.commits) for one in found.launches if one.settles] == [(1, False)]


def test_with_every_site_down_work_stays_until_one_returns():
    found = play("campus")
    found.give(Health("cluster", False), Health("lab", False))
    assert sites(found) == ["lab"]
    found.give(Health("cluster", True))
    assert sites(found) == ["lab", "cluster"]


def test_a_new_engine_gives_every_site_another_chance():
    found = play("campus", copies=4)
    found.give(Health("lab", False), stranded(1), stranded(2), Resumed(), Tick())
    assert sites(found)[-1] == "lab"


@pytest.mark.parametrize(("place", "attempts"), [("lab", 1), ("campus", 4)])
def test_only_a_group_repeats_stranded_work_and_not_for_ever(place, attempts):
    found = play(place)
    found.give(*map(stranded, range(1, 9)))
    assert (len(found.launches), found.fault["kind"]) == (attempts, "lost")


def test_a_bare_move_passes_over_a_site_that_is_down():
    found = play("lab", more="planner for any { on exit { move; retry } }")
    found.give(Health("annex", False), Faulted(1, Fault("exit", "")))
    assert sites(found) == ["lab", "cluster"]


def test_an_edit_of_the_policy_gives_a_site_more_slots():
    found = play("annex", copies=9)
    found.give(UpdatePolicy("/p.wfsl", {"/p.wfsl": "site annex { dask; slots 4 }"}))
    assert sites(found) == ["annex"] * 4
