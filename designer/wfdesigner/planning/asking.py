"""What the window's two ways of planning share."""

from collections.abc import Callable
from typing import Any

import wfexec
from wfdesigner.document.document import Document
from wfdesigner.sites.roster import Roster
from wfsl import InvalidWorkflow, Program
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.reading.files import with_policy

_SECONDS = 3  # that a person is kept waiting for a proof


def job_for(document: Document, program: Program, **goal: Any) -> Callable[[], "wfexec.Proposal"]:
    """As a run from this window would be planned, if all its sites are up."""
    roster = Roster.of(document)
    policy, site = roster.policy_path, roster.destination

    def job() -> "wfexec.Proposal":
        governed = with_policy(program, policy.resolve()) if policy else program
        if "task" in goal:  # a goal in words needs only the top-level tasks to be sound
            refuse_errors(check_program(governed))
        return wfexec.plan(governed, site=site, tests_sites=False, seconds=_SECONDS, **goal)[0]

    return job


def trouble_in_words(error: Exception) -> str:
    if isinstance(error, InvalidWorkflow):
        return "there is no plan while the file has errors"
    return str(error) if isinstance(error, wfexec.Refusal) else f"it could not be planned: {error!r}"
