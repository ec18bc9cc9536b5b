"""The window shows a run's results as a tree and opens them, compares two runs, and exports a run's report."""

from pathlib import Path

import pytest
from PySide6.QtCore import QObject, QUrl, Slot
from PySide6.QtGui import QDesktopServices

import wfexec
from wfdesigner.features.diff.run_dialog import RunDiffDialog
from wfdesigner.features.runs.result_actions import ResultActions

FLOW = """workflow W(names: list[text] = ["A", "B"]) -> (all: list[file]) {
    task make -> (part: file = name + "/part.txt") {
        for each name in names
        shell 'mkdir -p "$name"; echo "$name" > "$part"'
    }
    task ask { human "Go on?" }
    start enables make
    make enables one of { ask if len(names) == 1; end(all = make.part) else }
    ask enables end(all = make.part)
}"""


class Desktop(QObject):
    """Takes the place of the program that the system would start for a file."""

    def __init__(self):
        super().__init__()
        self.opened = []

    @Slot(QUrl)
    def open(self, url):
        self.opened.append(url.toLocalFile())


@pytest.fixture
def desktop():
    QDesktopServices.setUrlHandler("file", handler := Desktop(), "open")
    yield handler
    QDesktopServices.unsetUrlHandler("file")


def show(user, status):
    user.window.follower.watch(wfexec.open_run("flow.wfsl", status.run))
    user.until(lambda: user.window.follower.status)


def test_the_tree_follows_the_run_on_show_and_opens_only_a_file_that_is_as_it_was_made(user, desktop):
    done = wfexec.run(path := user.open(FLOW))
    show(user, done)
    user.window.commands[ResultActions.show_files].trigger()
    files = user.window.tab.store_actions.result_actions.files
    user.until(lambda: files.tree.topLevelItemCount() == 2)
    row = files.tree.topLevelItem(1).child(0)
    assert (row.parent().text(0), row.text(0)) == ("B", "part.txt")
    files.tree.setCurrentItem(row)
    files.tree.itemActivated.emit(row, 0)
    assert user.until(lambda: desktop.opened) == [done.outputs["all"][1]]
    Path(done.outputs["all"][1]).write_text("edited")
    files.tree.itemActivated.emit(row, 0)
    assert "has been changed" in user.until(files.problem.text) and len(desktop.opened) == 1
    show(user, wfexec.run(path, {"names": ["C"]}))
    user.until(lambda: files.summary.text().startswith("Incomplete"))
    assert files.tree.topLevelItem(0).text(0) == "C"


def test_the_latest_runs_are_compared_and_one_is_exported_as_a_report(user, project):
    wfexec.run(path := user.open(FLOW))
    second = wfexec.run(path, {"names": ["A", "B", "C"]})
    runs = user.window.tab.run_list_watcher
    user.until(lambda: runs.poll() or len(runs.runs) == 2)
    show(user, second)
    user.window.commands[ResultActions.compare_runs].trigger()
    dialog = user.until(lambda: user.window.findChild(RunDiffDialog))
    outputs = dialog.tree.topLevelItem(2)
    assert "Added result C/part.txt" in [outputs.child(row).text(0) for row in range(outputs.childCount())]
    dialog.close()
    user.will_answer(report := project.folder / "report.html")
    user.window.commands[ResultActions.export_report].trigger()
    user.until(report.exists)
    assert second.run in report.read_text()


def test_the_picture_of_a_run_says_that_the_workflow_has_changed_since(user):
    show(user, wfexec.run(user.open("workflow W { task a { wait 1 ms }; start enables a; a enables end }")))
    workspace = user.window.tab.workspace
    assert workspace.overlay_controller.caption == ""
    user.click("a")
    user.press("F2")
    user.type("Send invoice")
    user.until(lambda: workspace.overlay_controller.caption == "The workflow has been changed since this run.")
