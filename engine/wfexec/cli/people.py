"""`wfexec inbox`, `answer` and `signal`, by which people and outside events reach a run."""

from pathlib import Path

import click

import wfexec
from wfexec import system
from wfexec.cli import formatting
from wfexec.cli.arguments import values_in_words
from wfexec.cli.options import file_argument, json_option, run_argument, store_option
from wfexec.cli.output import indented, print_json, print_stderr, print_stdout
from wfexec.errors import Refusal
from wfexec.history.inbox import Question, question_named
from wfexec.history.overview import summaries_of
from wfexec.inputs import require_known
from wfexec.store.run_repository import RunRepository
from wfexec.store.stored_run import StoredRun
from wfsl.model.policies import ALLOWANCES
from wfsl.problems import listing, short_path
from wfsl.types import ANY

_words_argument = click.argument("words", metavar="[NAME=VALUE]...", nargs=-1)
_run_option = click.option(
    "--run", "chosen_run", metavar="RUN", help="The run that is meant, if several are unfinished."
)


@click.command()
@file_argument
@run_argument
@_run_option
@store_option
@json_option
def inbox(file: Path, run_id: str | None, chosen_run: str | None, store: str | None, as_json: bool) -> None:
    """List what the file's runs ask of people."""
    questions = _questions_of(_unfinished_runs(file, chosen_run or run_id, store))
    if as_json:
        print_json({"questions": [question.to_json() for question in questions]})
        return
    store_arguments = RunRepository(file, store).database.store_arguments
    suffix = f" {system.format_shell_command(store_arguments)}" if store_arguments else ""
    name = short_path(file)
    lines = []
    for question in questions:
        commands = [line + suffix for line in formatting.format_answer_commands(name, question)]
        asked = f"asked {formatting.format_time(question.asked)} in run {question.run}"
        lines += [*formatting.format_question(question), *indented([asked, *commands]), ""]
    print_stdout(*lines or ["nobody is being asked anything"])


@click.command()
@file_argument
@click.argument("task")
@_words_argument
@click.option("--retry", "retries", is_flag=True, help="After a fault: try again, with any NAME=VALUE as new inputs.")
@click.option("--supply", "supplies", is_flag=True, help="Give the task's result.")
@click.option("--fail", "fails", is_flag=True, help="Fail the task.")
@_run_option
@store_option
@json_option
def answer(
    file: Path,
    task: str,
    words: tuple[str, ...],
    retries: bool,
    supplies: bool,
    fails: bool,
    chosen_run: str | None,
    store: str | None,
    as_json: bool,
) -> None:
    """Answer a question, named as `inbox` prints it or by its task.

    After a fault, outputs supply the task's result and inputs retry it.
    """
    runs = {run.id: run for run in _unfinished_runs(file, chosen_run, store)}
    question = question_named(_questions_of(list(runs.values())), task)
    flags = [action for action, is_given in {"retry": retries, "supply": supplies, "fail": fails}.items() if is_given]
    action = _choose_action(question, flags, [word.partition("=")[0] for word in words if "=" in word])
    types = {"retry": ALLOWANCES | question.changeable, "supply": question.outputs}.get(action, {})
    run = wfexec.Run(runs[question.run])
    run.answer(
        question,
        values_in_words(words, types, f"`{question.task}`", "input" if action == "retry" else "output"),
        action,
    )
    what = f"the answer to `{question.title or question.task}`"
    _acknowledge(file, store, run, what, as_json, task=question.task, action=action)


@click.command()
@file_argument
@click.argument("name")
@_words_argument
@_run_option
@store_option
@json_option
def signal(
    file: Path, name: str, words: tuple[str, ...], chosen_run: str | None, store: str | None, as_json: bool
) -> None:
    """Send a signal to a run, with NAME=VALUE as its fields."""
    from wfexec.runtime.external_inputs import signal_fields  # it loads the kernel, which `inbox` does without

    runs = [wfexec.Run(stored_run) for stored_run in _unfinished_runs(file, chosen_run, store)]
    runs = runs or [wfexec.open_run(file, store=store)]
    if len(runs) > 1:
        raise Refusal(
            f"{len(runs)} runs are unfinished; choose {listing((run.id for run in runs), 'or', most=5)} with --run"
        )
    latest = wfexec.open_run(file, store=store)
    if chosen_run is None and latest.id != runs[0].id and latest.state() == "failed":
        doubt = f"the latest run, {latest.id}, has failed, and the signal may be meant for it"
        raise Refusal(f"{doubt}; resume that first, or choose `{runs[0].id}` with --run")
    types = signal_fields(runs[0].program(), name)
    types = {
        word.partition("=")[0]: ANY for word in words if word.partition("=")[0].isidentifier() and "=" in word
    } | types
    if not runs[0].signal(name, values_in_words(words, types, "the signal", "field")):
        print_stderr(
            f"warning: nothing is waiting for the signal `{name}` now; the run reports it if nothing ever takes it"
        )
    _acknowledge(file, store, runs[0], f"the signal `{name}`", as_json, signal=name)


def _unfinished_runs(file: Path, chosen_run: str | None, store: str | None) -> list[StoredRun]:
    repository = RunRepository(file, store)
    if chosen_run is not None:
        return [repository.find(chosen_run)]
    unfinished = repository.unfinished()
    if not unfinished:
        repository.all()  # raises an error if the file does not exist
    print_stderr(*(f"note: {note}" for note in repository.runs_elsewhere()))
    return unfinished


def _questions_of(stored_runs: list[StoredRun]) -> list[Question]:
    return [question for summary in summaries_of(stored_runs) for question in summary.questions]


def _choose_action(question: Question, flags: list[str], names: list[str]) -> str:
    if len(flags) > 1:
        raise Refusal(f"choose one of {listing(f'--{flag}' for flag in flags)}")
    if flags == ["retry"] and not question.fault:
        raise Refusal(
            f"`{question.task}` has not failed, so there is nothing to retry; answer it with NAME=VALUE, or add --fail"
        )
    if flags or not question.fault:
        return flags[0] if flags else "supply"
    for name in names:
        require_known(
            name, ALLOWANCES | question.changeable | question.outputs, f"`{question.task}`", "input or output"
        )
    fitting = [
        action
        for action, types in (("retry", ALLOWANCES | question.changeable), ("supply", question.outputs))
        if names and types.keys() >= set(names)
    ]
    if len(fitting) != 1:
        raise Refusal(f"say what should happen to `{question.task}`: add --retry, --supply or --fail")
    return fitting[0]


def _acknowledge(file: Path, store: str | None, run: "wfexec.Run", what: str, as_json: bool, **fields: str) -> None:
    state = run.state()
    is_stored = state in ("waiting", "interrupted") and run.has_news()
    if as_json:
        print_json({"run": run.id, "state": state, "stored": is_stored, **fields})
    elif is_stored:
        resume = formatting.format_command(
            "resume", short_path(file), run.id, *RunRepository(file, store).database.store_arguments
        )
        print_stdout(f"{what} is stored; carry the run on with: {resume}")
    else:
        print_stdout(f"run {run.id} has taken up {what}")
