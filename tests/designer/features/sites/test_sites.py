"""Sites in the window: their forms, their tests, and where a run's work went."""

import signal
import socket

import pytest
from PySide6.QtWidgets import QApplication

from support import problems_of
from support.clusters import require_slurm
from wfdesigner.features.sites.row_painter import COLUMNS
from wfdesigner.forms.view import RowView

FLOW = """workflow W {
    task t { shell 'true' }
    start enables t
    t enables end
}
"""
HELD = """workflow W {
    task first { shell 'true' }
    task held { for each i in [1, 2]; shell 'echo $$ >> "$here/pids"; until [ -e "$here/go" ]; do sleep 0.02; done' }
    start enables first
    first enables held
    held enables end
}
"""


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def open_sites(user, source):
    user.open(source)
    user.workspace.drawer.open("Sites")
    user.pause()


def listed(user):
    rows = user.workspace.drawer.sites.rows
    texts = [[rows.index(row, column).data() for column in range(len(COLUMNS))] for row in range(rows.rowCount())]
    return {line[0]: dict(zip(COLUMNS, line, strict=True)) for line in texts}


def reads(user, site, *columns):
    return tuple(listed(user)[site][column] for column in columns)


def pick(user, site):
    table = user.workspace.drawer.sites.table
    table.scrollTo(index := table.model().index(list(listed(user)).index(site), 0))
    user.click(table.viewport().mapTo(user.window, table.visualRect(index).center()))
    user.until(lambda: user.workspace.inspector.title.text() in ("Site", "Group of sites"))


def choose_from(user, button, caption):
    user.push(button)
    menu = user.until(QApplication.activePopupWidget)
    next(action for action in menu.actions() if action.text().partition("\t")[0] == caption).trigger()
    menu.close()
    user.come_back()


def errors(user):
    return [row.error.text() for row in user.workspace.inspector.findChildren(RowView) if row.error.isVisible()]


def tag(user, key):
    found = user.canvas.scene.nodes[key].site_badge
    return found and found.text


@pytest.mark.long
def test_a_site_is_added_filled_in_renamed_and_removed(user):
    open_sites(user, FLOW)
    assert list(listed(user)) == ["processes"]
    choose_from(user, "Add a site", "Slurm cluster")
    user.fill("Partition", "debug")
    user.fill("Job memory", "8")
    user.fill("Add to setup", "module load gcc")
    user.fill("Slots", "200")
    assert 'site cluster { slurm; partition "debug"; memory 8 GB; setup "module load gcc"; slots 200 }' in user.text
    user.push("Run here")
    choose_from(user, "Add a site", "Group of sites")
    user.choose("Add a member", "processes")
    pick(user, "cluster")
    user.fill("Name", "hpc")
    assert "group anywhere { members hpc, processes }" in user.text and problems_of(user.text) == []
    assert user.control("Run on").text() == "on hpc" and user.control("Partition").text() == "debug"
    user.push("Remove")
    assert list(listed(user)) == ["anywhere", "processes"] and "members processes }" in user.text
    assert user.control("Run on").text() == "on this computer"
    while user.document.history.can_undo:
        user.document.undo()
    assert user.text == FLOW


def test_mistakes_show_under_their_field(user):
    open_sites(user, source := FLOW + "site lab { dask; workers 2 }\n")
    pick(user, "lab")
    user.fill("Slots", "many")
    assert user.text == source and "whole number" in errors(user)[0]
    user.press("Escape")
    user.fill("Slots", "3")
    user.fill("Add to ship", "../secret")
    assert "workflow's folder" in user.until(lambda: errors(user))[0]
    user.fill("Address", "tcp://127.0.0.1:1")
    assert "workers" not in user.text


def test_options_that_the_form_does_not_know_are_kept(user):
    source = FLOW + 'site amp { loud; Volume  11 , "dB" }\ngroup g {\n    members amp\n    Shares  2  # agreed\n}\n'
    open_sites(user, source)
    pick(user, "amp")
    user.fill("Cost", "2")
    user.fill("New option", 'tone "warm"')
    pick(user, "g")
    user.choose("Add a member", "threads")
    assert user.text == source.replace('"dB"', '"dB"; cost 2; tone "warm"').replace("s amp", "s amp, threads")


def test_the_form_gives_way_to_the_workflow(user):
    open_sites(user, FLOW + "site spare { processes }\n")
    for leave in (lambda: user.push("Back to the workflow"), lambda: user.click("t"), lambda: user.document.enter("t")):
        pick(user, "spare")
        leave()
        user.until(lambda: user.workspace.inspector.title.text() != "Site")


@pytest.mark.long
def test_nothing_is_contacted_unasked_and_a_silent_site_does_not_hold_the_window(user):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.setblocking(False)
        pytest.importorskip("distributed")
        open_sites(user, FLOW + f'site lab {{ dask "tcp://127.0.0.1:{silent.getsockname()[1]}"; patience 2 s }}\n')
        pick(user, "lab")
        user.fill("Cost", "1")
        with pytest.raises(BlockingIOError):
            silent.accept()
        user.push("Test connection")
        assert reads(user, "lab", "Health") == ("Testing…",)
        user.fill("Cost", "2")
        assert "cost 2" in user.text
        user.until(lambda: reads(user, "lab", "Health") == ("Down",))
        silent.accept()[0].close()


def test_a_test_tells_a_live_cluster_from_a_dead_one_and_is_forgotten_with_its_address(user, dask, closed_port):
    sites = f'site lab {{ dask "{dask.start().address}" }}\ngroup both {{ members lab, gone }}\n'
    open_sites(user, FLOW + sites + f'site gone {{ dask "tcp://127.0.0.1:{closed_port}"; patience 1 s }}\n')
    user.push("Test all connections")
    user.until(lambda: reads(user, "both", "Health") == ("1 of 2 up",))
    assert "1 worker with 2 threads" in reads(user, "lab", "")[0] and "Cannot connect" in reads(user, "gone", "")[0]
    pick(user, "lab")
    user.fill("Address", "")
    assert reads(user, "lab", "Health") == ("Not tested",)


def test_a_slurm_site_is_tested_and_run_on(user):
    require_slurm()
    open_sites(user, FLOW + 'site hpc { slurm; partition "nowhere"; poll 200 ms }\n')
    pick(user, "hpc")
    user.push("Test connection")
    user.until(lambda: reads(user, "hpc", "Health") == ("Down",))
    user.fill("Partition", "debug")
    user.push("Test connection")
    user.until(lambda: reads(user, "hpc", "Health") == ("Up",))
    user.push("Run here")
    user.press("F5")
    user.until(lambda: reads(user, "hpc", "Done") == ("1",) and tag(user, "t") == "hpc", patience=90)


def test_a_lost_site_shows_in_the_panel_on_the_cards_and_in_the_timeline(user, project, dask):
    sites = f'site lab {{ dask "{dask.start().address}"; slots 4; patience 2 s }}\n'
    open_sites(user, HELD + sites + "site spare { processes; slots 2; cost 1 }\ngroup all { members spare, lab }\n")
    choose_from(user, "Run on", "all")
    user.press("F5")
    user.until(lambda: reads(user, "lab", "Health", "In progress", "Done") == ("Up", "2 of 4", "1"))
    playhead = user.window.follower.playhead
    before = playhead.recording.length
    project.pids(2)
    dask.scheduler.send_signal(signal.SIGKILL)
    user.until(lambda: reads(user, "lab", "Health", "In progress", "Lost") == ("Down", "0 of 4", "2"))
    user.until(lambda: reads(user, "spare", "In progress") == ("2 of 2",))
    # A copy that began only after the file had appeared would contradict one that had found it absent.
    user.until(lambda: len(project.pids(2)) == 4)
    project.write("go", "")
    user.until(lambda: reads(user, "all", "Health", "Done", "Faults") == ("1 of 2 up", "3", "0"))
    assert (tag(user, "first"), tag(user, "held")) == ("lab", "lab → spare")
    assert "2 moved from lab to spare" in user.canvas.scene.nodes["held"].toolTip()
    rows = [(task, site, [one.phases for one in lanes]) for task, site, lanes in playhead.recording.rows()]
    assert rows[1:] == [("held", "lab", [["cancelled"]] * 2), ("held", "spare", [["succeeded"]] * 2)]
    assert list(playhead.recording.outages) == ["lab"]
    playhead.seek(before)
    user.until(lambda: reads(user, "lab", "Health", "Lost") == ("Up", "0") and tag(user, "held") == "lab")
    user.workspace.drawer.open("Timeline")
    user.workspace.drawer.timeline.grab()


@pytest.mark.long
def test_work_that_stays_on_this_computer_is_not_tagged(user):
    open_sites(user, FLOW)
    user.press("F5")
    user.until(lambda: reads(user, "processes", "Done") == ("1",))
    assert tag(user, "t") is None and not user.window.tab.toolbar.site_selector.isVisible()


@pytest.mark.long
def test_a_policy_lends_its_sites_to_runs_and_trials(user, project):
    policy = project.write("policy.wfsl", "site annex { processes }\n")
    open_sites(user, FLOW.replace("'true'", "'true'; on annex"))
    assert not user.document.check_now().has_errors
    pick(user, "annex")
    assert "policy.wfsl" in user.control("note", -1).text()
    user.press("F5")
    user.until(lambda: user.window.follower.state == "done" and tag(user, "t") == "annex")
    user.window.tab.launcher.try_task(user.document.page.workflow.tasks[0])
    user.until(lambda: (trial := user.window.tab.launcher.trial) and trial.follower.state == "done")
    user.window.tab.launcher.trial.reject()
    policy.unlink()
    user.until(lambda: user.document.diagnostics.has_errors)
