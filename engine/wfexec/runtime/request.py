"""What a run is asked to be. A `Request` has passed every check that needs nothing to run."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from random import SystemRandom
from typing import Self

from wfexec import system
from wfexec.refusal import Refusal
from wfexec.runtime.inputs import checked_inputs, require_complete
from wfexec.runtime.readiness import obstacles
from wfexec.sites.registry import DEFAULT_SITE, site_kinds
from wfexec.store.record import Setup
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.problems import Problem, did_you_mean, listing
from wfsl.reading.files import program_from, read_program

MOST_JOBS = 1_000


@dataclass(frozen=True, slots=True)
class Request:
    program: Program
    workflow: Workflow
    setup: Setup
    warnings: tuple[Problem, ...]

    @classmethod
    def of(
        cls,
        path: str | os.PathLike[str],
        workflow: str | None,
        jobs: int | None,
        site: str | None,
        seed: int | None,
        text: str | None = None,
    ) -> Self:
        """It has no inputs yet. Raises `InvalidWorkflow` or `Refusal`."""
        program = read_program(path) if text is None else program_from(text, path)
        refuse_errors(problems := check_program(program))
        chosen = workflow_named(program, workflow)
        refuse_errors(problems := problems + obstacles(program, chosen))
        sources = {path: tree.text for path, tree in program.trees.items()}
        seed = random_seed() if seed is None else seed
        return cls(program, chosen, Setup(sources, {}, seed, _jobs(jobs), _site(program, site)), tuple(problems))

    def given(self, inputs: Mapping[str, object]) -> Self:
        """Relative paths start from the current folder."""
        checked = checked_inputs(self.program, self.workflow, inputs, Path.cwd())
        require_complete(self.program, self.workflow, checked)
        return replace(self, setup=replace(self.setup, inputs=checked))

    def seeded(self, seed: int) -> Self:
        return replace(self, setup=replace(self.setup, seed=seed))


def random_seed() -> int:
    return SystemRandom().getrandbits(31)


def workflow_named(program: Program, name: str | None) -> Workflow:
    if found := program.main if name is None else program.workflows.get(name):
        return found
    if name is None:
        raise Refusal(f"`{program.path.name}` declares no workflow")
    known = list(program.workflows)
    hint = did_you_mean(name, known) or (f"there is {listing(known)}" if known else "the file has none")
    raise Refusal(f"no workflow is named `{name}`; {hint}")


def _jobs(jobs: int | None) -> int:
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise Refusal(f"the number of jobs must be from 1 to {MOST_JOBS:,}, not {jobs}")
    return jobs or system.usable_cores()


def _site(program: Program, name: str | None) -> str:
    known = site_kinds(program)
    if name is not None and name not in known:
        hint = did_you_mean(name, known) or f"choose {listing(known, 'or')}"
        raise Refusal(f"no local site is named `{name}`; {hint}")
    return name or DEFAULT_SITE
