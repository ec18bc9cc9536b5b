"""A run's numbers against their iterations."""

import shutil
from functools import partial

import pytest

from support import ROOT
from wfdesigner.features.runs.model.output_readings import NumericOutput, add_readings
from wfdesigner.features.runs.plots.tile import PlotTile
from wfresources.themes import LIGHT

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
    user.until(lambda: NumericOutput(task, name) in outputs.listed)
    outputs.scrollTo(index := outputs.rows.index(outputs.listed.index(NumericOutput(task, name)), 0))
    user.click(outputs.viewport().mapTo(user.window, outputs.visualRect(index).center()))


def drawn(user, task, name):
    tiles = [tile for tile in user.workspace.drawer.plots.tiles if tile.output == (task, name)]
    return {one.title: dict(zip(one.x, one.y, strict=True)) for tile in tiles for one in tile.view.chart.series}


@pytest.mark.long
def test_a_curve_grows_with_the_run_and_shrinks_in_its_replay(user, project):
    plots = run(user, project.flow(LOOP, STEPS))
    user.until(lambda: drawn(user, "step", "error") == {"": {1: 0.1, 2: 0.01, 3: 0.001}})
    assert user.window.follower.is_live and plots.outputs.listed == [None, ("step", "error")]
    project.write("go", "")
    user.until(lambda: len(drawn(user, "step", "error")[""]) == 5)
    (tile,) = plots.tiles
    assert tile.view.chart.y.is_log and tile.latest.text() == "1e-5"
    tile.view.repaint()  # the pointer is read against what is drawn
    user.drag(tile.view, tile.view)
    assert [value for _, value in tile.view.readout] == [0.001]
    user.push("Log scale")
    assert not tile.view.chart.y.is_log
    playhead = user.window.follower.playhead
    playhead.seek(playhead.recording.series[tile.output].times[1])
    user.until(lambda: drawn(user, "step", "error") == {"": {1: 0.1, 2: 0.01}})


@pytest.mark.long
def test_copies_and_emitted_values_have_axes_of_their_own(user, project):
    source = """workflow W {
        task many -> (r: int) { for each i in [5, 6, 7]; compute r = -i }
        task stream -> (x: int) { python "steps:squares" }
        start enables many; many enables stream; stream enables end
    }"""
    plots = run(user, project.flow(source, STEPS))
    user.until(lambda: user.window.follower.state == "done" and drawn(user, "stream", "x"))
    tick(user, "many", "r")
    assert drawn(user, "many", "r") == {"": {0: -5, 1: -6, 2: -7}}
    assert drawn(user, "stream", "x") == {"": {1: 1, 2: 4, 3: 9}}
    assert [tile.view.chart.x_title for tile in plots.tiles] == ["Value", "Copy"]
    user.push("Log scale", -1)
    assert plots.tiles[-1].view.chart.note == "3 at or below zero not drawn"


@pytest.mark.long
def test_the_levels_of_target_cascading_are_plotted_apart(user, project):
    shutil.copytree(ROOT / "samples/target_cascading", project.folder, dirs_exist_ok=True)
    run(user, project.folder / "atc.wfsl")
    user.until(lambda: user.window.tab.launcher.form).accept()
    status = user.until(lambda: user.window.follower.status, patience=180)
    user.come_back()
    tick(user, "system/optimise", "inconsistency")
    tick(user, "system/children/optimise", "objective")
    rounds = list(range(1, status.outputs["rounds"] + 1))
    for name in ("objective", "inconsistency"):
        (curve,) = user.until(partial(drawn, user, "system/optimise", name)).values()
        assert list(curve) == rounds and curve[rounds[-1]] == status.outputs[name]
    children = user.until(partial(drawn, user, "system/children/optimise", "objective"))
    assert {title: list(curve) for title, curve in children.items()} == {"copy 0": rounds, "copy 1": rounds}


def tile_of(values, is_log):
    known = {}
    add_readings((("t", "y", True, n, value, (), n + 1) for n, value in enumerate(values)), known)
    tile = PlotTile(NumericOutput("t", "y"), is_log, LIGHT)
    tile.resize(400, 240)
    tile.show_series(known[tile.output], None)
    return tile


def rows_with_curve(tile):
    image = tile.grab().toImage()
    area = tile.view.geometry()
    rows = range(area.top(), area.bottom())
    return [y for y in rows if any(is_blue(image.pixelColor(x, y)) for x in range(area.left(), area.right()))]


def is_blue(colour):
    return colour.name() == LIGHT.series[0]


@pytest.mark.parametrize("is_log", [False, True])
@pytest.mark.parametrize("values", [[5], [0, 5e-324], [1e15, 1e15 + 1], [-1.7e308, 1.7e308], [1, -1, 1e-200]])
def test_any_numbers_are_drawn_and_read_out(qtbot, values, is_log):
    tile = tile_of(values, is_log)
    assert rows_with_curve(tile)
    tile.view.read_out(1)
    assert [value for _, value in tile.view.readout] == values[:1]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("place", [31_337, 49_999])
def test_a_long_series_keeps_its_spike(qtbot, place):
    values = [0] * 50_000
    values[place] = 1
    assert len(rows_with_curve(tile_of(values, False))) > 100
