"""A stand-in that real runs suggest, and the edit that writes it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from os import PathLike

from wfexec.refusal import Refusal
from wfsl.edit.revision import Revision
from wfsl.edit.specs import Property, TaskSpec
from wfsl.edit.words import BadEdit
from wfsl.reading.files import program_from
from wfsl.values import Values


@dataclass(frozen=True)
class Fit:
    """Times are in seconds, and are those that were observed. They are None if no attempt has finished."""

    workflow: str
    task: str
    state: str | None  # None for the only operation, if it needs no `in`
    takes: str | None  # such as `exponential(4 min)`; None leaves what is written
    fails: tuple[str, ...]  # such as `fails 2% with exit`; none leaves what is written
    written_takes: str | None
    written_fails: tuple[str, ...]
    attempts: int
    runs: int
    failed: int
    timed_out: int
    mean: float | None
    p50: float | None
    p90: float | None
    p95: float | None
    note: str
    imported_from: str | None = None  # the file that holds the task, if it is another, which is never edited

    @property
    def title(self) -> str:
        return f"{self.workflow}.{self.task}".lstrip(".") + (f" in {self.state}" if self.state else "")

    def to_json(self) -> Values:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()}


def apply_fits(text: str, path: str | PathLike[str], fits: Iterable[Fit]) -> str:
    """Comments and spacing stay. Fits of tasks that this text does not hold are passed over."""
    revision = Revision(program := program_from(text, path))
    by_task: dict[tuple[str, str], list[Fit]] = {}
    for fit in fits:
        by_task.setdefault((fit.workflow, fit.task), []).append(fit)
    try:
        for (workflow, name), own in by_task.items():
            task = program.workflows[workflow].task(name) if workflow in program.workflows else None
            task = task if workflow else program.tasks.get(name)  # a step of a plan is in no workflow
            if task is None or task.at.statement.path != program.path:
                continue
            spec = written = TaskSpec.of(task)
            for fit in own:
                spec = _with_fit(spec, fit, program.define(task).structure.working_state)
            if spec != written:
                revision.rewrite(task.at.statement, spec.lines())
        return revision.settle().trees[program.path].text
    except BadEdit as error:
        raise Refusal(f"the fits cannot be written: {error}") from None


def _with_fit(spec: TaskSpec, fit: Fit, working_state: str) -> TaskSpec:
    state = fit.state or ""
    if fit.takes:
        spec = _with_parts(spec, [Property("takes", fit.takes, state=state)], working_state)
    if fit.fails:
        parts = [part.removeprefix("fails ").partition(" with ") for part in fit.fails]
        spec = _with_parts(
            spec, [Property("fails", share, kind, state=state) for share, _, kind in parts], working_state
        )
    return spec


def _with_parts(spec: TaskSpec, new: Sequence[Property], working_state: str) -> TaskSpec:
    """They take the places of the old ones of their word and state, with or without `in` as those were."""
    word, state, waiting = new[0].word, new[0].state or working_state, list(new)
    properties: list[Property] = []
    end = len(spec.properties)
    for old in spec.properties:
        if old.word != word or (old.state or working_state) != state:
            properties.append(old)
        elif waiting:
            properties.append(replace(waiting.pop(0), state=old.state))
            end = len(properties)
    return replace(spec, properties=(*properties[:end], *waiting, *properties[end:]))
