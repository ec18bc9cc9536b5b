"""Finds the run whose inputs Run with Reuse takes, so that the command and its prediction agree."""

import wfexec
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.model.run_list_watcher import RunListWatcher
from wfsl import Program
from wfsl.model.declarations import Workflow
from wfsl.values import Values


def earlier_run(follower: RunFollower, run_list_watcher: RunListWatcher, workflow: str) -> "wfexec.Run | None":
    """Returns the run on show if it is one of this workflow, and otherwise the workflow's latest run."""
    runs = [follower.run, *(listed.run for listed in run_list_watcher.runs.values())]
    return next((run for run in runs if run and run.workflow == workflow), None)


def inputs_from(run: "wfexec.Run", program: Program, workflow: Workflow) -> Values:
    """Returns those of the run's inputs that the workflow still has."""
    given = run.inputs
    return {one.name: given[one.name] for one in program.run_inputs(workflow) if one.name in given}
