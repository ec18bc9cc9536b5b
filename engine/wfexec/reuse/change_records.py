"""Tells which runs hold the only record of a side effect, without which `--reuse` would repeat it."""

from sqlalchemy import select

from wfexec.reuse.repetitions import is_harmless_to_repeat
from wfexec.reuse.results import RunResults, identity_of_change
from wfexec.store import schema
from wfexec.store.stored_run import StoredRun


def holders_of_side_effects(staying: list[StoredRun], leaving: list[StoredRun]) -> dict[str, str]:
    """Returns those of the `leaving` runs that should stay too, each with the reason in words, by their ids.

    The runs must be given oldest first. None is returned for a file that has never been run with reuse.
    """
    if not leaving:
        return {}
    changers = {row.run for row in leaving[0].database.fetch_rows(select(schema.changes.c.run).distinct())}
    candidates = [run for run in leaving if run.number in changers]
    if not candidates or all(run.setup().reuses is None for run in (*staying, *leaving)):
        return {}
    recorded = {identity for run in staying if run.number in changers for identity in _side_effects_of(run)}
    reasons = {}
    for run in reversed(candidates):
        side_effects = _side_effects_of(run)
        if only_here := [words for identity, words in side_effects.items() if identity not in recorded]:
            reasons[run.id] = f"it has the only record that {only_here[0]}, which --reuse would otherwise do again"
            recorded.update(side_effects)
    return reasons


def _side_effects_of(run: StoredRun) -> dict[str, str]:
    """Returns the words for each change that must not be made twice, by its identity."""
    return {
        identity_of_change(report): f"`{launch.title or launch.task}` changed {report.change.subject}"
        for launch, report in RunResults.replayed(run).side_effect_attempts
        if report.change and not is_harmless_to_repeat(report.change)
    }
