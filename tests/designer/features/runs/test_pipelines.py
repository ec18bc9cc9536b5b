"""A pipeline in the window: stale cards, running in part, keeping going, its Python, and the names of its copies."""

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QTreeWidgetItemIterator

import wfexec
from wfdesigner.features.runs.actions import RunActions
from wfdesigner.features.runs.forecast.request import ForecastRequest
from wfdesigner.features.runs.option_actions import RunOptionActions
from wfsl.syntax.splice import Splice

PIPELINE = """workflow W -> (r: int) {
    task align -> (n: int) { for each s in table("samples.csv"); python "steps:align" }
    task merge(ns: list[int] = align.n) -> (r: int) { python "merging:merge" }
    task index -> (size: int) { shell 'wc -c < "$here/genome.txt"' }

    start enables align, index
    align enables merge
    merge and index enables end(r = merge.r)
}
"""
STEPS = """import os, time

def align(s):
    if s["depth"] < 0:
        raise ValueError("no reads in " + s["name"])
    time.sleep(0.05)
    while s["depth"] == 99 and not os.access(os.environ["GO_ON"], os.F_OK):
        time.sleep(0.02)
    return s["depth"]
"""
MERGING = "def merge(ns):\n    return sum(ns)\n"
FRESH = {"align": "reused", "merge": "reused", "index": "reused"}
FOREIGN = """workflow W -> (r: int) {
    task count -> (r: int) { python "only_there:count" }
    start enables count
    count enables end(r = count.r)
}
"""


@pytest.fixture
def pipeline(user, project):
    project.write("steps.py", STEPS)
    project.write("merging.py", MERGING)
    project.write("genome.txt", "ACGT")
    project.write("samples.csv", "name,depth\nliver,1\nlung,2\n")
    return user.open(PIPELINE)


def run(user, start, state="done"):
    """Starts a run by a key or a function, and gives its status once it has ended."""
    follower = user.window.follower
    before = follower.run
    user.press(start) if isinstance(start, str) else start()
    user.until(lambda: follower.status and follower.run is not before)
    assert follower.state == state, follower.status.fault
    return follower.status


def verdicts(user):
    return {key: item.forecast.verdict for key, item in user.canvas.scene.nodes.items() if item.forecast}


def shaded(user, **expected):
    user.until(lambda: verdicts(user) == FRESH | expected and user.workspace.forecaster.is_settled)


def tip(user, key):
    return user.canvas.scene.nodes[key].toolTip()


def report(user, words):
    inspector = user.workspace.inspector
    inspector.setCurrentWidget(inspector.status)
    return user.until(lambda: words in (text := " ".join(inspector.status.body.toPlainText().split())) and text)


def edit(user, old, new):
    start = user.text.index(old)
    user.document.apply_splice(Splice(start, start + len(old), new))


def pick_on_card(user, key, caption):
    viewport = user.canvas.view.viewport()
    pixel = viewport.mapFrom(user.window, user.pixel_of(key))
    QApplication.sendEvent(
        viewport, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, pixel, viewport.mapToGlobal(pixel))
    )
    user.pick(caption)
    user.come_back()


@pytest.fixture
def predictions(monkeypatch):
    asked = []
    answer = ForecastRequest.answer
    monkeypatch.setattr(ForecastRequest, "answer", lambda request: asked.append(request) or answer(request))
    return asked


def test_cards_go_stale_with_their_code_their_data_and_their_text(user, project, pipeline):
    run(user, "F5")
    shaded(user)
    project.write("merging.py", MERGING.replace("sum", "max"))
    shaded(user, merge="would run")
    assert "merging.py has changed" in tip(user, "merge")
    project.write("merging.py", MERGING)
    project.write("samples.csv", "name,depth\nliver,1\nlung,2\nskin,3\n")
    shaded(user, align="would run", merge="may run")
    assert "1 of 3" in tip(user, "align") and "align[skin]" in tip(user, "align")
    assert run(user, "F7").reuse.taken == {"align": 2, "index": 1}
    shaded(user)
    project.write("genome.txt", "ACGTT")
    shaded(user, index="would run")
    project.write("genome.txt", "ACGT")
    shaded(user)
    edit(user, "wc -c", "wc -l")
    assert "reused" not in verdicts(user).values()
    shaded(user, index="would run")
    edit(user, "align.n)", "align.nothing)")
    user.until(lambda: "cannot run" in tip(user, "merge"))
    assert set(verdicts(user).values()) == {"unknown"}


def test_a_compound_card_sums_up_the_tasks_inside_it(user, project):
    project.write("a.txt", "one")
    user.open("""workflow W { task outer = Inner; start enables outer; outer enables end }
    workflow Inner {
        task read { shell 'cat "$here/a.txt"' }
        task other { shell 'echo other' }
        start enables read, other
        read and other enables end
    }
    """)
    run(user, "F5")
    user.until(lambda: verdicts(user) == {"outer": "reused"})
    project.write("a.txt", "two")
    user.until(lambda: verdicts(user) == {"outer": "would run"})
    assert "a.txt has changed (outer/read)" in tip(user, "outer")
    user.document.enter("outer")
    user.until(lambda: verdicts(user) == {"read": "would run", "other": "reused"})
    user.click("other")
    assert run(user, "Ctrl+F7", "cancelled").until == ["outer/other"]


def test_nothing_is_predicted_without_a_real_run_or_while_nothing_happens(user, pipeline, predictions):
    wfexec.submit(pipeline, stand_ins=["index"], until=["index"]).result()
    user.until(lambda: user.window.tab.run_list_watcher.runs)
    edit(user, "wc -c", "wc -l")
    user.pause(0.7)
    assert not predictions and not verdicts(user)
    run(user, "F5")
    shaded(user)
    user.pause(1)
    predictions.clear()
    user.drag("index", user.pixel_of("index") + QPoint(0, 40))
    user.pause(1)
    assert "layout" in user.text and not predictions and verdicts(user) == FRESH
    QApplication.sendEvent(user.window, QEvent(QEvent.Type.WindowActivate))
    shaded(user)
    assert len(predictions) == 1
    user.window.follower.playhead.seek(0)
    assert not verdicts(user)


def test_a_run_stops_after_a_card_and_a_card_runs_again(user, pipeline):
    status = run(user, lambda: pick_on_card(user, "align", "Run Up to Here"), "cancelled")
    assert status.until == ["align"] and set(status.tasks) == {"align"}
    assert "Stopped after align" in user.window.tab.toolbar.chip.text()
    rows = user.workspace.drawer.runs.rows
    user.until(lambda: rows.rowCount() and rows.item(0, 0).text() == "Stopped after align")
    user.click_nothing()
    report(user, "It ran only up to “align”")
    assert not user.window.commands[RunActions.run_again].isEnabled()
    shaded(user, merge="would run", index="would run")
    run(user, "F7")
    reuse = run(user, lambda: pick_on_card(user, "index", "Run Again")).reuse
    assert [repeat.task for repeat in reuse.again] == ["index"] and reuse.taken == {"align": 2, "merge": 1}


def test_a_run_that_keeps_going_lists_every_failure_by_name(user, project, pipeline):
    project.write("samples.csv", "name,depth\nliver,-1\nlung,2\n")
    run(user, "F5", "failed")
    assert "“align[liver]” failed" in user.notice
    report(user, "Task align[liver]")
    project.write("samples.csv", "name,depth\nliver,-1\nlung,2\nskin,-1\n")
    user.window.commands[RunOptionActions.toggle_keep_going].trigger()
    assert run(user, "F5", "failed").tasks["index"] == {"done": 1}
    assert "align[liver]" in user.notice and "align[skin]" in user.notice
    text = report(user, "2 tasks failed")
    assert "no reads in liver" in text and "no reads in skin" in text


def test_copies_go_by_their_items_names(user, project, pipeline):
    run(user, "F5")
    drawer = user.workspace.drawer
    drawer.open("Timeline")
    rows = [row[0] for row in user.window.follower.playhead.recording.rows()]
    assert {"align[liver]", "align[lung]"} < set(rows)
    user.click(drawer.timeline.viewport().mapTo(user.window, QPoint(40, 34 + 24 * rows.index("align[liver]"))))
    assert user.document.selected_key == "align"
    assert "Peak memory" in report(user, "Ran for")
    assert user.workspace.inspector.status.report.subtitle == "align[lung]"
    drawer.open("Events")
    drawer.events.query.setText("align[liver]")
    model = drawer.events.model
    user.until(lambda: {model.index(row, 1).data() for row in range(model.rowCount())} == {"align[liver]"})
    drawer.open("Provenance")
    user.until(drawer.provenance.topLevelItemCount)
    assert "align[lung].n" in [place.value().text(0) for place in QTreeWidgetItemIterator(drawer.provenance)]


def test_one_of_many_copies_is_named_under_the_pointer(user, project, pipeline):
    project.write("samples.csv", "name,depth\n" + "".join(f"s{number},1\n" for number in range(13)))
    run(user, "F5")
    user.workspace.drawer.open("Timeline")
    user.pause()
    timeline = user.workspace.drawer.timeline
    pixels = (QPoint(x, y) for x in range(180, timeline.width(), 3) for y in range(24, 46, 2))
    assert set(map(timeline.copy_at, pixels)) == {"", *(f"align[s{number}]" for number in range(13))}


def test_a_task_says_that_another_run_is_doing_its_job(user, project, pipeline, monkeypatch):
    monkeypatch.setenv("GO_ON", str(project.folder / "go"))
    project.write("samples.csv", "name,depth\nliver,99\n")
    first = wfexec.submit(pipeline)
    try:
        user.until(lambda: user.window.follower.run and first.task("align").state == "executing")
        user.press("F7")
        report(user, f"align[liver] Run {first.id} is doing the same job")
        user.click("align")
        report(user, f"ANOTHER RUN Run {first.id} is doing the same job")
    finally:
        project.write("go", "")
        first.result()
    user.until(lambda: user.window.follower.state == "done")
    assert "same job" not in report(user, "Ended")


def test_the_python_of_a_run_is_offered_and_kept(user, project, environment):
    environment.install("only_there", "1.2", "def count():\n    return 7\n")
    path = user.open(FOREIGN)
    user.click("count")
    assert "not found" in user.control("note").text()
    choose = user.window.commands[RunOptionActions.choose_python]
    choose.trigger()
    dialog = user.until(QApplication.activeModalWidget)
    dialog.path.setText("nowhere")
    user.press("Return")
    assert "There is no nowhere" in dialog.error.text()
    dialog.environments.setCurrentItem(*dialog.environments.findItems("env", Qt.MatchFlag.MatchExactly))
    user.press("Return")
    user.come_back()
    assert choose.isChecked() and choose.iconText() == "env"
    assert "chosen Python" in user.control("note").text() and not user.document.check_now().problems
    user.press("Ctrl+F5")
    trial = user.window.tab.launcher.trial
    assert user.until(lambda: trial.follower.status).outputs == {"r": 7}
    trial.reject()
    user.come_back()
    assert run(user, "F5").outputs == {"r": 7}
    assert "Interpreter env" in report(user, "only_there 1.2")
    user.open(path)
    user.until(lambda: verdicts(user) == {"count": "reused"})
    assert run(user, "F7").reuse.taken == {"count": 1}
    environment.install("only_there", "1.3", "def count():\n    return 8\n")
    QApplication.sendEvent(user.window, QEvent(QEvent.Type.WindowActivate))
    user.until(lambda: verdicts(user) == {"count": "would run"})
