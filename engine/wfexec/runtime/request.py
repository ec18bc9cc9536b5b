"""What a run is asked to be. A `Request` has passed every check that needs nothing to run."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import SystemRandom
from typing import Self

from wfexec import system
from wfexec.inputs import checked_inputs, require_complete
from wfexec.kernel.messages import Inject, StandIn
from wfexec.refusal import Refusal
from wfexec.runtime.covering import read_stand_ins
from wfexec.runtime.injecting import read_injection
from wfexec.runtime.policy import site_named, under_policy
from wfexec.runtime.readiness import obstacles
from wfexec.store.record import Setup
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.problems import Problem, did_you_mean, listing
from wfsl.reading.files import program_from, read_program

MOST_JOBS = 1_000
_LONGEST_KEY = 200


@dataclass(frozen=True, slots=True)
class Options:
    """As the caller gave them, and plain enough for JSON."""

    workflow: str | None = None
    jobs: int | None = None
    site: str | None = None
    seed: int | None = None
    policy: str | None = None
    inject: Sequence[str] = ()
    text: str | None = None  # in place of what the file holds
    key: str | None = None
    reuse: bool = False
    stand_ins: Sequence[str] = ()
    speed: float = 1.0


@dataclass(frozen=True, slots=True)
class Request:
    program: Program
    governed: Program  # the same, with its separate policy
    workflow: Workflow
    setup: Setup
    options: Options
    stand_in: StandIn | None
    injections: tuple[Inject, ...]
    warnings: tuple[Problem, ...]
    asked_at: float = field(default_factory=time.time)  # the same for all the rows of a table
    equal_rows_after: int = 0  # in its table

    @classmethod
    def of(cls, path: str | os.PathLike[str], options: Options) -> Self:
        """It has no inputs yet. Raises `InvalidWorkflow` or `Refusal`."""
        return cls.of_program(read_program(path) if options.text is None else program_from(options.text, path), options)

    @classmethod
    def of_program(cls, program: Program, options: Options) -> Self:
        if options.key is not None and not 0 < len(options.key.strip()) <= len(options.key) <= _LONGEST_KEY:
            raise Refusal(f"a key has from 1 to {_LONGEST_KEY} characters, and is not blank")
        governed = program if options.policy is None else under_policy(program, options.policy)
        refuse_errors(problems := check_program(governed))
        chosen = workflow_named(program, options.workflow)
        seed = random_seed() if options.seed is None else options.seed
        sources = {path: tree.text for path, tree in program.trees.items()}
        setup = Setup(sources, {}, seed, _jobs(options.jobs), site_named(governed, options.site))
        named = [options.stand_ins] if isinstance(options.stand_ins, str) else options.stand_ins
        stand_in = read_stand_ins(governed, chosen, named, options.speed)
        refuse_errors(problems := problems + obstacles(governed, chosen, setup.site, named))
        injections = tuple(read_injection(word, governed, chosen) for word in options.inject)
        return cls(program, governed, chosen, setup, options, stand_in, injections, tuple(problems))

    def given(self, inputs: Mapping[str, object]) -> Self:
        """Relative paths start from the current folder."""
        checked = checked_inputs(self.program, self.workflow, inputs, Path.cwd())
        require_complete(self.program, self.workflow, checked)
        return replace(self, setup=replace(self.setup, inputs=checked))

    def for_case(self, number: int) -> Self:
        """One of several, from 1. Each has a seed of its own, so that the cases differ in their luck, and a key."""
        seed, key = self.options.seed, self.options.key
        options = replace(self.options, seed=None if seed is None else seed + number - 1, key=key and f"{key}/{number}")
        return replace(
            self,
            options=options,
            setup=replace(self.setup, seed=random_seed() if options.seed is None else options.seed),
        )


def random_seed() -> int:
    return SystemRandom().getrandbits(31)


def workflow_named(program: Program, name: str | None) -> Workflow:
    if found := program.main if name is None else program.workflows.get(name):
        return found
    if name is None:
        raise Refusal(f"`{program.path.name}` declares no workflow; add one, or run the file that imports this")
    known = list(program.workflows)
    hint = did_you_mean(name, known) or (f"there is {listing(known)}" if known else "the file has none")
    raise Refusal(f"no workflow is named `{name}`; {hint}")


def _jobs(jobs: int | None) -> int:
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise Refusal(f"the number of jobs must be from 1 to {MOST_JOBS:,}, not {jobs}")
    return jobs or system.usable_cores()
