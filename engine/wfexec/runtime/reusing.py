"""Sets a run up to reuse earlier results, and predicts what it would reuse."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from wfexec.errors import Refusal
from wfexec.kernel import editions
from wfexec.kernel.messages import Begin, Input, SetBreakpoints, SetOptions, StandIn, UpdatePolicy
from wfexec.reuse.earlier_runs import EarlierRuns, runs_to_reuse
from wfexec.reuse.prediction import Prediction, UnstoredRun, predict
from wfexec.reuse.reuser import Reuser
from wfexec.runtime.request import RunRequest
from wfexec.store.run_repository import RunRepository
from wfexec.store.stored_run import RunSetup, StoredRun
from wfsl.model.program import Program
from wfsl.values import Values


def setup_for_reuse(request: RunRequest, repository: RunRepository) -> RunSetup:
    """Returns the request's setup with the runs that it may reuse.

    It takes the seed of the run that is most like it, or every random value would count as a change.
    """
    earlier = runs_to_reuse(repository.all(), request.workflow.name, request.setup.inputs)
    if not earlier and (notes := repository.runs_elsewhere(only_of_its_workflow=True)):
        # Without them, what they have changed in a database or a service would be done twice.
        raise Refusal(f"there is no run to reuse under this name, but {notes[0]}\nOtherwise, run it without --reuse.")
    # Among equal rows of a table, the last is matched with the latest run, and so on backwards.
    alike = [run for run in earlier if run.started < request.asked_at][request.equal_rows_after :][:1]
    keeps_seed = alike and request.options.seed is None
    if keeps_seed and alike[0].setup().inputs != request.setup.inputs:
        siblings = (run for run in earlier if run.started >= request.asked_at)
        keeps_seed = all(run.setup().seed != alike[0].setup().seed for run in siblings)
    seed = alike[0].setup().seed if keeps_seed else request.setup.seed
    return replace(request.setup, seed=seed, reuses=[run.id for run in dict.fromkeys([*alike, *earlier])])


def make_reuser(stored_run: StoredRun, setup: RunSetup, program: Program, table: Sequence[Values]) -> Reuser:
    runs = RunRepository(stored_run.file, stored_run.database.location).all()
    likely = setup.reuses or []
    is_redone = bool(likely) and all(run.startswith(f"{stored_run.id}.") for run in likely)
    redone = [run for run in runs if run.id in likely] if is_redone else []  # it then reuses only itself
    earlier_runs = EarlierRuns(stored_run, likely, redone or runs, table, follows_others=not is_redone)

    def dry_reuser(run: StoredRun, can_do_without: Callable[[str], bool]) -> Reuser:
        return Reuser(run, program, earlier_runs, redone, can_do_without, is_dry=True)

    @cache
    def unneeded_files() -> set[str]:
        inputs = _opening_inputs(stored_run, setup)
        run = UnstoredRun(stored_run.database, stored_run.file, stored_run.workflow, stored_run.started, setup, inputs)
        return predict(run, program, dry_reuser).unneeded_files

    return Reuser(stored_run, program, earlier_runs, redone, lambda path: path in unneeded_files())


def predict_reuse(request: RunRequest, repository: RunRepository) -> Prediction:
    """Predicts what a run of this request would reuse. It stores and removes nothing."""
    setup = setup_for_reuse(request, repository)
    inputs = [message for message in request.first_inputs if not isinstance(message, SetBreakpoints)]
    run = UnstoredRun(repository.database, repository.file, request.workflow.name, request.asked_at, setup, inputs)
    runs = repository.all()
    earlier_runs = EarlierRuns(run, setup.reuses or [], runs, request.table, follows_others=False)
    return predict(
        run,
        request.program,
        lambda run, can_do_without: Reuser(run, request.program, earlier_runs, [], can_do_without, is_dry=True),
    )


def _opening_inputs(stored_run: StoredRun, setup: RunSetup) -> list[Input]:
    """Returns the inputs with which a stored run would begin now, but for its breakpoints and injected faults."""
    first = [one for one in stored_run.first_inputs() if isinstance(one, StandIn | SetOptions | UpdatePolicy)]
    return [*first, Begin(stored_run.workflow, setup.inputs, editions.LATEST)]
