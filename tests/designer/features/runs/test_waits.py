"""A task's report says what the activation on show waits for, and not what its other copies do."""

import wfexec
from wfdesigner.features.runs.status.reports import task_report
from wfsl.loader.files import read_program

PACK = """resource packer
workflow W { task pack = Pack { for each x in [1, 2] }; start enables pack; pack enables end }
workflow Pack { task box { needs packer; wait signal "go" }; start enables box; box enables end }
"""
SIGNAL = 'the signal "go"'
PACKER = "`packer` (0 of 1 free)"


def waits(project, text, *tasks):
    """Gives the heading and the text of what each activation of a task waits for, once the run is at rest."""
    path = project.flow(text)
    project.wfexec(path.name, code=3)
    run = wfexec.open_run(path)
    reports = (task_report(read_program(path), run, tasks, chosen, None) for chosen in (0, 1))
    return [[(one.heading, one.text) for one in report.sections if "wait" in one.heading.lower()] for report in reports]


def test_a_copy_of_a_subworkflow_does_not_wait_for_what_it_holds(project):
    assert waits(project, PACK, "pack", "box") == [[("Waits for", SIGNAL)], [("Waits for", PACKER)]]


def test_a_copy_of_a_task_does_not_wait_for_what_it_holds(project):
    text = """resource packer
    workflow W { task box { for each x in [1, 2]; needs packer; wait signal "go" }; start enables box; box enables end }
    """
    assert waits(project, text, "box") == [[("Waits for", SIGNAL)], [("Waits for", PACKER)]]


def test_activations_that_share_a_path_are_not_all_said_to_wait(project):
    text = """resource packer
    workflow W { task a; task box { needs packer; wait signal "go" }
        start enables a, box; a enables box; box enables end }
    """
    assert waits(project, text, "box")[0] == [("Some of its activations wait for", f"{SIGNAL}\n{PACKER}")]
