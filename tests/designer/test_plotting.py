"""A run's numbers against their iterations."""

import shutil

import pytest

from support import ROOT
from wfdesigner.plotting.scales import LARGEST, linear_scale, log_scale
from wfdesigner.running.readings import Output

LOOP = """workflow W {
    task step(n: int = runs(step) + 1) -> (error: real, note: text, is_good: bool) { python "steps:step" }
    start enables step
    step enables one of { step if runs(step) < 5; end else }
}
"""
STEPS = """
    import pathlib, time

    def step(n):
        while n == 4 and not pathlib.Path(__file__).with_name("go").exists():
            time.sleep(0.02)
        return {"error": 10.0**-n, "note": "", "is_good": True}

    def squares():
        yield from (n * n for n in range(1, 4))
"""


def run(user, source):
    user.open(source)
    user.workspace.drawer.open("Plot")
    user.press("F5")
    return user.workspace.drawer.plots


def tick(user, task, name):
    outputs = user.workspace.drawer.plots.outputs
    user.until(lambda: Output(task, name) in outputs.listed)
    outputs.scrollTo(index := outputs.rows.index(outputs.listed.index(Output(task, name)), 0))
    user.click(outputs.viewport().mapTo(user.window, outputs.visualRect(index).center()))


def drawn(user, task, name):
    tiles = [tile for tile in user.workspace.drawer.plots.tiles if tile.output == (task, name)]
    return {one.title: dict(zip(one.x, one.y, strict=True)) for tile in tiles for one in tile.graph.curves.drawn}


def test_a_curve_grows_with_the_run_and_shrinks_in_its_replay(user, project):
    plots = run(user, project.flow(LOOP, STEPS))
    user.until(lambda: drawn(user, "step", "error") == {"": {1: 0.1, 2: 0.01, 3: 0.001}})
    assert user.window.monitor.is_live and plots.outputs.listed == [None, ("step", "error")]
    project.write("go", "")
    user.until(lambda: len(drawn(user, "step", "error")[""]) == 5)
    (tile,) = plots.tiles
    assert tile.graph.is_log and tile.latest.text() == "1e-5"
    tile.graph.repaint()  # the pointer is read against what is drawn
    user.drag(tile.graph, tile.graph)
    assert tile.graph.readout == [(0, "", 0.001)]
    user.push("Log scale")
    assert not tile.graph.is_log
    playhead = user.window.monitor.playhead
    playhead.seek(playhead.recording.series[tile.output].times[1])
    user.until(lambda: drawn(user, "step", "error") == {"": {1: 0.1, 2: 0.01}})


def test_copies_and_emitted_values_have_axes_of_their_own(user, project):
    source = """workflow W {
        task many -> (r: int) { for each i in [5, 6, 7]; compute r = -i }
        task stream -> (x: int) { python "steps:squares" }
        start enables many; many enables stream; stream enables end
    }"""
    plots = run(user, project.flow(source, STEPS))
    user.until(lambda: user.window.monitor.state == "done" and drawn(user, "stream", "x"))
    tick(user, "many", "r")
    assert drawn(user, "many", "r") == {"": {0: -5, 1: -6, 2: -7}}
    assert drawn(user, "stream", "x") == {"": {1: 1, 2: 4, 3: 9}}
    assert [tile.graph.curves.along for tile in plots.tiles] == ["value", "copy"]
    user.push("Log scale", -1)
    plots.grab()  # with nothing above zero


@pytest.mark.long
def test_the_levels_of_target_cascading_are_plotted_apart(user, project):
    shutil.copytree(ROOT / "samples/target_cascading", project.folder, dirs_exist_ok=True)
    run(user, project.folder / "atc.wfsl")
    user.until(lambda: user.window.launcher.form).accept()
    status = user.until(lambda: user.window.monitor.status, patience=180)
    user.come_back()
    tick(user, "system/optimise", "inconsistency")
    tick(user, "system/children/optimise", "objective")
    rounds = list(range(1, status.outputs["rounds"] + 1))
    for name in ("objective", "inconsistency"):
        (curve,) = drawn(user, "system/optimise", name).values()
        assert list(curve) == rounds and curve[rounds[-1]] == status.outputs[name]
    children = drawn(user, "system/children/optimise", "objective")
    assert {title: list(curve) for title, curve in children.items()} == {"copy 0": rounds, "copy 1": rounds}


@pytest.mark.parametrize(
    ("least", "greatest"), [(0, 0), (5, 5), (17.5887, 17.5888), (0, 5e-324), (1e15, 1e15 + 1), (-LARGEST, LARGEST)]
)
def test_an_axis_has_marks_that_differ_for_any_range(least, greatest):
    scale = linear_scale(least, greatest, 5)
    assert scale.low <= least <= greatest <= scale.high and len(set(scale.marks.values())) == len(scale.marks) >= 1


@pytest.mark.parametrize(("least", "greatest"), [(0, 0), (1.2, 1.3), (-323.3, -323.3), (-323.3, 300), (299.9, 300)])
def test_so_does_a_logarithmic_one(least, greatest):
    scale = log_scale(least, greatest, 5)
    assert scale.low < scale.high and len(set(scale.marks.values())) == len(scale.marks)
