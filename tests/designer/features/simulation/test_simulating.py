import csv

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QCheckBox, QLabel, QPushButton

import wfexec
from support import ROOT
from wfdesigner.canvas.export import rendered
from wfdesigner.features.simulation.actions import SimulationActions
from wfdesigner.widgets.chart_view import ChartView
from wfexec import internal_api
from wfsl.syntax.splice import difference

CLINIC = """resource doctor "Doctors"

workflow Visit(acuity: int = 2) {
    task greet "Greet" { takes 1 min }
    task care "Care" = Care()

    start enables greet
    greet enables care
    care enables end
}

workflow Care() {
    task examine "Examine" { needs doctor; takes exponential(8 min) }

    start enables examine
    examine enables end
}

scenario today "Today" for Visit(acuity = pick([1, 2], [1, 1])) {
    arrivals every exponential(10 min)
    cost doctor = 100 per h
    target wait <= 10 min
    cases 400
    replications 4
}

scenario second "A second doctor" like today { capacity doctor = 2 }
scenario sizing "Sizing" like today { sweep doctor from 1 to 3 }
"""

# Case n arrives at 10n minutes and is served from 30n minutes on.
QUEUE = """resource clerk "Clerks"

workflow Desk(size: int = 7) {
    task serve "Serve" { needs clerk; takes 30 min }

    start enables serve
    serve enables end
}

scenario rush for Desk() { arrivals every 10 min; cases 12 }
"""

REAL = """workflow W() -> (n: int = count.n) {
    task mark "Mark" { shell 'touch "$here/marked"'; takes 1 h }  # a guess
    task count "Count" -> (n: int) { compute n = 3 }
    task tidy "Tidy" { shell 'touch "$here/tidied"'; takes 2 s }

    start enables mark
    mark enables count
    count enables tidy
    tidy enables end
}
"""


def simulate(user, source=None):
    if source:
        user.open(source)
    simulator, before = user.window.simulator, user.window.simulator.simulation
    user.press("F6")
    user.until(lambda: simulator.simulation is not before, patience=120)
    user.pause()
    return simulator.simulation


def animate(user, source):
    simulate(user, source)
    user.push("Animation")
    animation = user.window.simulator.animation
    user.until(lambda: animation.is_playing, patience=120)
    user.push("Play or pause the animation")
    return animation


def tick(user, title):
    user.control(title, kind=QCheckBox).click()


def edit(user, old, new):
    assert old in user.text
    user.document.apply_splice(difference(user.text, user.text.replace(old, new)), is_by_key=False)
    user.pause()


def gauges(user):
    return {key: item.gauge for key, item in user.canvas.scene.nodes.items() if item.gauge}


def words_in(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def rows_of(model):
    cells = [[model.item(row, column) for column in range(model.columnCount())] for row in range(model.rowCount())]
    return {first.text(): [cell.text() for cell in rest if cell] for first, *rest in cells}


def run_with_stand_ins(user, *paths):
    user.press("Ctrl+F6")
    form = user.until(QApplication.activeModalWidget)
    form.tree.rows["all"].setCheckState(0, Qt.CheckState.Unchecked)
    assert not form.button.isEnabled()
    for path in paths:
        form.tree.rows[path].setCheckState(0, Qt.CheckState.Checked)
    form.speed.setCurrentText("A day each second")
    form.button.click()
    user.until(lambda: user.window.follower.state == "done")
    user.come_back()


@pytest.mark.long
def test_scenarios_are_compared_as_the_engine_compares_them(user):
    path = user.open(CLINIC.replace("replications 4", "replications 20"))
    found, results = simulate(user), user.workspace.results
    assert found.rows == wfexec.simulate(path, ["today", "second"], jobs=1).rows
    wait = next(row for row in found.rows if row.key == "wait")
    assert {"the baseline", "Target missed"} <= set(words_in(results.summary.tiles["today"]))
    assert "Target met" in words_in(results.summary.tiles["second"])
    user.push("Tables")
    table, text = rows_of(results.tables.comparison.rows), internal_api.ComparisonRows(found).text
    today, second = map(text, wait.figures.values())
    assert table["Waiting"] == [today, "8,000", second, "8,000", f"▼ {text(wait.differences['second'])[1:]}"]
    assert table["Finished without failing"][-1] == "the same" and "Care › Examine" in table
    user.push("Charts")
    charts = {view.chart.title: view.chart for view in results.charts.findChildren(ChartView)}
    assert len(charts) == 7 and "Doctors: in use hour by hour" in charts
    waits = charts["Mean wait, where cases wait most"]
    assert list(waits.y.ticks.values()) == ["Examine"] and [one.title for one in waits.series] == [
        "Today",
        "A second doctor",
    ]


@pytest.mark.long
def test_a_sweep_waits_for_its_tick_and_names_the_cheapest(user):
    user.open(CLINIC)
    user.workspace.drawer.open("Results")
    for title in ("Today", "A second doctor"):
        tick(user, title)
    user.press("F6")
    assert "at least one scenario" in user.notice
    tick(user, "Sizing")
    user.fill("Seed", "7")
    found = simulate(user)
    assert (list(found.scenarios), found.seed) == (["sizing"], 7)
    user.push("Sweep")
    assert rows_of(user.workspace.results.sweeps.table.rows)["2 doctor"][0] == "Met, and the cheapest"
    charts = [view.chart for view in user.workspace.results.sweeps.findChildren(ChartView)]
    assert (charts[0].x_title, charts[0].target) == ("Doctors", 600)


def test_the_answer_comes_first_and_the_cautions_last(user):
    simulate(user, CLINIC.replace("exponential(10 min)", "exponential(5 min)").replace("cases 400", "length 3 d"))
    (warning, *_), results = user.window.simulator.result.warnings, user.workspace.results
    answer, cautions = user.control("The answer"), user.control("Cautions")
    assert answer.text().startswith("“Today” ") and answer.text().endswith(" below.")
    assert answer.y() < results.summary.tiles["today"].y() < cautions.y()
    assert cautions.text().startswith(f"Today: {warning[:8]}")
    user.push("Tables")
    assert cautions.text().splitlines()[-1] == list(rows_of(results.tables.comparison.rows))[-1]


@pytest.mark.long
def test_the_window_works_during_a_simulation_which_can_be_cancelled(user):
    earlier = simulate(user, QUEUE)
    edit(user, "cases 12", "cases 5000000")
    user.press("F6")
    simulator = user.window.simulator
    assert user.window.tab.toolbar.progress_panel.isVisible() and simulator.progress is not None
    user.click("serve")
    assert user.document.selected_key == "serve"
    user.push("Cancel")
    assert simulator.progress is None and not user.window.tab.toolbar.progress_panel.isVisible()
    assert simulator.simulation.rows == earlier.rows and user.notice == ""
    user.press("Ctrl+Z")
    assert simulator.simulation.scenarios == earlier.scenarios


@pytest.mark.long
def test_first_figures_show_while_it_goes_on_and_leave_with_a_cancel(user):
    user.open(CLINIC.replace("replications 4", "replications 1000").replace("cases 400", "cases 3000"))
    user.press("F6")
    simulator = user.window.simulator
    user.until(lambda: any(text.startswith("First figures, from") for text in words_in(user.window)), patience=120)
    assert (list(simulator.interim.scenarios), simulator.simulation) == (["today", "second"], None)
    user.push("Cancel")
    assert not any(text.startswith("First figures") for text in words_in(user.window))


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("needs clerk", "needs nobody", "errors under Problems"),
        ("takes 30 min", "takes 1 s - 1 h * uniform(1, 2)", "serve"),
    ],
)
def test_what_cannot_be_simulated_says_why(user, old, new, words):
    user.open(QUEUE.replace(old, new))
    user.press("F6")
    assert words in user.until(lambda: user.notice, patience=120)
    assert (
        user.window.simulator.simulation is None and not user.window.commands[SimulationActions.save_report].isEnabled()
    )


@pytest.mark.long
def test_the_heat_map_follows_the_scenario_and_the_level(user):
    found = simulate(user, CLINIC)
    wait = found.scenarios["today"].tasks["care/examine"].wait.mean.mean
    assert (gauges(user)["greet"].figure, gauges(user)["care"].level) == ("", 1)
    user.double_click("care")
    assert gauges(user)["examine"].figure == f"{wait / 60:.1f} min"
    user.push("Results of A second doctor")
    assert gauges(user)["examine"].level < 0.2
    assert "A second doctor" in user.workspace.overlays.caption
    user.push("Stop showing the simulation")
    assert gauges(user) == {} and not user.workspace.banner.isVisible()


def test_the_diagram_stays_in_view_when_the_results_take_room(user):
    user.open(QUEUE + "layout Desk { start at 0, 0; serve at 0, 300; end at 0, 600 }")
    edit(user, "30 min", "20 min")
    simulate(user)
    assert user.canvas.view.visible.contains(user.canvas.scene.bounds)


def test_only_an_edit_of_meaning_makes_results_stale(user):
    simulate(user, QUEUE)
    marks = user.workspace.results.stale, user.workspace.banner.stale
    user.drag("serve", user.pixel_of("serve") + QPoint(0, 60))
    assert "layout" in user.text
    edit(user, '"Serve" {', '"Serve them" {  # kindly\n')
    assert not any(mark.isVisible() for mark in marks)
    edit(user, "30 min", "20 min")
    assert all(mark.isVisible() for mark in marks) and gauges(user)["serve"].is_stale
    user.press("Ctrl+Z")
    assert not any(mark.isVisible() for mark in marks)


def test_a_changed_table_makes_results_stale(user, project):
    project.write("times.csv", "minutes\n" + "5\n6\n" * 4)
    simulate(user, QUEUE.replace("30 min", 'sample("times.csv", "minutes", 1 min)'))
    assert not user.workspace.results.stale.isVisible()
    project.write("times.csv", "minutes\n" + "50\n60\n" * 4)
    assert user.until(user.workspace.results.stale.isVisible)


@pytest.mark.long
def test_the_animation_shows_the_queue_the_clock_and_one_case(user):
    animation, banner = animate(user, QUEUE), user.workspace.banner
    assert not animation.is_playing
    animation.seek(65 * 60)
    assert gauges(user)["serve"][:2] == (4, 1)
    assert (banner.animation_controls.clock.text(), banner.resource_usage.levels) == (
        "Mon 01:05, day 1",
        [("Clerks", (1, 1, 0, 0))],
    )
    assert banner.animation_controls.status.text().startswith("7 arrived · 5 inside · 4 waiting")
    user.push("Follow a case")
    user.push("Previous case")
    animation.seek(100 * 60)
    assert gauges(user)["serve"][2:4] == ("Case 7", True)
    assert "Case 7 (size = 7) has waited 40.0 min for Serve" in banner.animation_controls.status.text()
    user.click(banner.animation_controls.scrubber)
    assert animation.moment == pytest.approx(animation.length / 2, rel=0.02)
    user.choose("Speed of the animation", "1 d a second")
    user.push("Play or pause the animation")
    user.until(lambda: not animation.is_playing)
    assert gauges(user)["serve"][:2] == (0, 0) and "finished after 2.50 h" in banner.animation_controls.status.text()


@pytest.mark.long
def test_a_real_run_takes_the_canvas_back(user):
    simulate(user, REAL)
    assert "mark" in gauges(user) and not user.project.folder.joinpath("marked").exists()
    user.press("F5")
    user.until(lambda: user.window.follower.state == "done")
    assert gauges(user) == {} and user.workspace.progress["mark"].phase == "succeeded"
    assert not user.window.tab.toolbar.stand_in_warning.isVisible()
    user.push("Heat Map")
    assert "mark" in gauges(user) and user.workspace.progress == {}
    user.push("Back to the beginning")
    assert gauges(user) == {}


@pytest.mark.long
def test_the_report_and_the_tables_are_of_what_was_simulated(user):
    simulate(user, QUEUE.replace("rush for", 'rush "<b>Rush</b>" for'))
    folder = user.project.folder
    edit(user, "cases 12", "cases 3")
    user.will_answer(folder / "out.html")
    user.push("Save Report")
    assert "before your edits" in user.until(lambda: user.notice, patience=120)
    assert "&lt;b&gt;Rush&lt;/b&gt;" in (folder / "out.html").read_text("utf-8")
    user.come_back()
    wfexec.simulate(user.document.path, csv=folder, jobs=1, cases=1)
    unanswered = user.will_answer(folder, "Replace")
    user.push("More to save or show")
    user.pick("Save CSV Files…")
    user.until(lambda: "cases and events are in" in user.notice, patience=120)
    with (folder / "cases.csv").open(encoding="utf-8-sig") as cases:
        assert len(list(csv.DictReader(cases))) == 12
    assert (folder / "events.csv").exists() and not unanswered


@pytest.mark.long
def test_real_runs_are_fitted_in_one_step_of_undo(user):
    user.open(REAL)
    user.workspace.drawer.open("Results")
    user.push("Fit to Real Runs")
    user.until(lambda: "nothing to fit" in user.notice)
    user.press("F5")
    user.until(lambda: user.window.follower.state == "done")
    user.push("Fit to Real Runs")
    form = user.until(lambda: user.window.tab.simulation_actions.fitting.form)
    mark, tidy = form.ticked
    assert rows_of(form.rows)["Mark"][1:] == ["takes 1 h", f"takes {mark.takes}"] and tidy.task == "tidy"
    form.rows.item(1).setCheckState(Qt.CheckState.Unchecked)
    form.button.click()
    assert user.text == REAL.replace("1 h", mark.takes)
    user.come_back()
    user.press("Ctrl+Z")
    assert user.text == REAL and not user.document.history.can_undo


@pytest.mark.long
def test_a_run_with_stand_ins_is_marked_wherever_it_shows(user):
    user.open(REAL)
    run_with_stand_ins(user, "mark")
    folder, workspace = user.project.folder, user.workspace
    assert (folder / "tidied").exists() and not (folder / "marked").exists()
    assert user.window.tab.toolbar.stand_in_warning.isVisible() and list(gauges(user)) == ["mark"]
    story = workspace.inspector.status.stand_in_warning.text()
    assert (
        story.startswith("Not a real run")
        and "mark" in story
        and workspace.inspector.status.stand_in_warning.isVisible()
    )
    user.until(lambda: story in rows_of(workspace.drawer.runs.rows).get("Done", ()))
    for format in ("svg", "dot"):
        assert b"Not a real run" in rendered(user.document.page.layout, workspace.overlays, format)
    workspace.drawer.open("Events")
    events = workspace.drawer.events
    events.kinds.setCurrentText("Stand-ins")
    user.until(lambda: [events.model.line(row).task for row in range(events.model.rowCount())] == ["mark"])


def test_a_variant_is_added_from_the_results(user):
    user.open(QUEUE)
    user.workspace.drawer.open("Results")
    user.click(user.control("Add a variant", kind=QPushButton))
    assert len(user.document.parsed.program.scenarios) == 2
    assert user.workspace.inspector.title.text() == "Scenario"
    assert len(simulate(user).scenarios) == 2


@pytest.mark.long
def test_the_emergency_room_is_laid_out_to_be_read(user):
    user.open(ROOT / "samples/emergency_room/emergency_room.wfsl")
    for inner in ("diagnosis", "inpatient", "outpatient"):
        assert user.document.page.layout.bounds.width < 1250
        user.double_click(inner)
        assert user.document.page.diagram_path.tasks == (inner,) and user.document.page.layout.bounds.width < 1250
        user.press("Alt+Up")
    assert user.document.check_now().problems == ()
