"""Describes a request for a new run, and makes every check on it that needs nothing to run."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import SystemRandom
from typing import Self

from wfexec import system
from wfexec.errors import Refusal
from wfexec.inputs import checked_inputs, require_complete
from wfexec.kernel import editions
from wfexec.kernel.messages import Begin, Inject, Input, SetBreakpoints, SetOptions, StandIn
from wfexec.runtime.breakpoints import breakpoints_in, parse_breakpoints
from wfexec.runtime.inject_options import parse_injection
from wfexec.runtime.policy import policy_update_for, site_named, with_policy_file
from wfexec.runtime.readiness import readiness_problems
from wfexec.runtime.run_options import checked_options
from wfexec.runtime.stand_in_options import checked_stand_ins
from wfexec.store.stored_run import RunSetup
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.loader.files import program_from, read_program
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.problems import Problem, did_you_mean, listing
from wfsl.values import Values

MOST_JOBS = 1_000
_LONGEST_KEY = 200


@dataclass(frozen=True, slots=True)
class RunOptions:
    """A run's options as the caller gave them, in values that are plain enough for JSON."""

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
    debug: bool = False  # heed the breakpoints in the text
    pause_at: Sequence[str] = ()  # further breakpoints, which hold with or without `debug`
    python: str | None = None  # the interpreter of the tasks and sites that name none
    keep_going: bool = False
    until: Sequence[str] = ()  # only these tasks run, and those that lead to them
    force: Sequence[str] = ()  # these tasks are not reused, and the others are
    memory: float | None = None  # the budget, in bytes, of the attempts on this machine


@dataclass(frozen=True, slots=True)
class RunRequest:
    """A checked program with the options, and in the end the inputs, of one new run."""

    program: Program
    program_with_policy: Program  # the program with its separate policy file, if it has one
    workflow: Workflow
    setup: RunSetup
    options: RunOptions
    stand_in: StandIn | None
    injections: tuple[Inject, ...]
    warnings: tuple[Problem, ...]
    breakpoints: SetBreakpoints | None = None
    kernel_options: SetOptions = field(default_factory=SetOptions)
    asked_at: float = field(default_factory=time.time)  # the same for all the rows of a table
    equal_rows_after: int = 0  # how many later rows of its table have the same inputs
    table: Sequence[Values] = ()  # the inputs of every row, if it is one of `--cases`

    @classmethod
    def of(cls, path: str | os.PathLike[str], options: RunOptions) -> Self:
        """Loads and checks a file, and returns a request that has no inputs yet.

        Raises `InvalidWorkflow` or `Refusal`.
        """
        return cls.of_program(read_program(path) if options.text is None else program_from(options.text, path), options)

    @classmethod
    def of_program(cls, program: Program, options: RunOptions) -> Self:
        if options.key is not None and not 0 < len(options.key.strip()) <= len(options.key) <= _LONGEST_KEY:
            raise Refusal(f"a key has from 1 to {_LONGEST_KEY} characters, and is not blank")
        program_with_policy = program if options.policy is None else with_policy_file(program, options.policy)
        problems = check_program(program_with_policy)
        refuse_errors(problems)
        workflow_to_run = workflow_named(program, options.workflow)
        seed = random_seed() if options.seed is None else options.seed
        sources = {path: tree.text for path, tree in program.trees.items()}
        setup = RunSetup(sources, {}, seed, _checked_jobs(options.jobs), site_named(program_with_policy, options.site))
        stand_in_names = [options.stand_ins] if isinstance(options.stand_ins, str) else options.stand_ins
        stand_in = checked_stand_ins(program_with_policy, workflow_to_run, stand_in_names, options.speed)
        kernel_options = checked_options(
            program_with_policy,
            workflow_to_run.name,
            python=options.python,
            keep_going=options.keep_going,
            until=options.until,
            force=options.force,
            memory=options.memory,
        )
        options = replace(options, reuse=True) if options.force else options
        problems = problems + readiness_problems(
            program_with_policy, workflow_to_run, setup.site, stand_in_names, kernel_options.interpreter
        )
        refuse_errors(problems)
        injections = tuple(parse_injection(text, program_with_policy, workflow_to_run) for text in options.inject)
        request = cls(
            program, program_with_policy, workflow_to_run, setup, options, stand_in, injections, tuple(problems)
        )
        request = replace(request, kernel_options=kernel_options)
        if not (options.debug or options.pause_at):
            return request
        breakpoints = breakpoints_in(program) if options.debug else []
        breakpoints += parse_breakpoints(program, workflow_to_run.name, options.pause_at)
        return replace(request, breakpoints=SetBreakpoints(breakpoints, steps=not breakpoints))

    def given(self, inputs: Mapping[str, object]) -> Self:
        """Returns the request with these inputs, once they are checked.

        Relative paths start from the current folder.
        """
        checked = checked_inputs(self.program, self.workflow, inputs, Path.cwd())
        require_complete(self.program, self.workflow, checked)
        return replace(self, setup=replace(self.setup, inputs=checked))

    @property
    def first_inputs(self) -> list[Input]:
        """The inputs with which the run's kernel begins."""
        first: list[Input] = [self.stand_in] if self.stand_in else []
        if self.kernel_options != SetOptions():
            first.append(self.kernel_options)
        if self.program_with_policy.policy_files:
            first.append(policy_update_for(self.program_with_policy))
        first += [*self.injections, *filter(None, [self.breakpoints])]
        return [*first, Begin(self.workflow.name, self.setup.inputs, editions.LATEST)]

    def for_case(self, number: int) -> Self:
        """Returns the request for one row of `--cases`, counted from 1, with a seed and a key of its own."""
        seed = self.options.seed
        key = self.options.key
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


def _checked_jobs(jobs: int | None) -> int:
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise Refusal(f"the number of jobs must be from 1 to {MOST_JOBS:,}, not {jobs}")
    return jobs or system.usable_cores()
