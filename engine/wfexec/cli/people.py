"""`inbox`, `answer` and `signal`: what people and outside events tell a run."""

from pathlib import Path

import click

import wfexec
from wfexec import system
from wfexec.cli import wording
from wfexec.cli.arguments import values_in_words
from wfexec.cli.options import file_argument, json_option, run_argument, store_option
from wfexec.cli.output import indented, print_json, say, tell
from wfexec.inputs import require_known
from wfexec.monitoring.handle import Run
from wfexec.monitoring.inbox import Question, question_named
from wfexec.refusal import Refusal
from wfexec.runtime.outsiders import signal_fields
from wfexec.store.catalogue import Catalogue
from wfsl.model.policies import ALLOWANCES
from wfsl.problems import listing, short_path
from wfsl.types import ANY

_words_argument = click.argument("words", metavar="[NAME=VALUE]...", nargs=-1)
_run_option = click.option("--run", "chosen", metavar="RUN", help="The run that is meant, if several are unfinished.")


@click.command()
@file_argument
@run_argument
@_run_option
@store_option
@json_option
def inbox(file: Path, run_id: str | None, chosen: str | None, store: str | None, as_json: bool) -> None:
    """List what the file's runs ask of people."""
    runs = _runs(file, chosen or run_id, store)
    questions = [question for run in runs for question in run.questions()]
    if as_json:
        print_json({"questions": [question.to_json() for question in questions]})
        return
    store_words = Catalogue(file, store).database.option
    suffix = f" {system.command_to_type(store_words)}" if store_words else ""
    for question in questions:
        commands = [line + suffix for line in wording.answers_in_words(short_path(file), question.id, question, False)]
        say(
            *wording.question_in_words(question),
            *indented([f"asked {wording.clock(question.asked)} in run {question.run}", *commands]),
            "",
        )
    if not questions:
        say("nobody is being asked anything")


@click.command()
@file_argument
@click.argument("task")
@_words_argument
@click.option("--retry", "retries", is_flag=True, help="After a fault: try again, with the inputs given changed.")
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
    chosen: str | None,
    store: str | None,
    as_json: bool,
) -> None:
    """Answer a question, named as `inbox` prints it or by its task.

    After a fault, outputs supply the task's result and inputs retry it.
    """
    runs = {run.id: run for run in _runs(file, chosen, store)}
    question = question_named([question for run in runs.values() for question in run.questions()], task)
    flags = [action for action, is_given in {"retry": retries, "supply": supplies, "fail": fails}.items() if is_given]
    action = _action(question, flags, [word.partition("=")[0] for word in words if "=" in word])
    types = {"retry": ALLOWANCES | question.changeable, "supply": question.outputs}.get(action, {})
    run = runs[question.run]
    run.answer(
        question,
        values_in_words(words, types, f"`{question.task}`", "input" if action == "retry" else "output"),
        action,
    )
    _acknowledge(file, store, run, f"the answer to `{question.task}`", as_json, task=question.task, action=action)


@click.command()
@file_argument
@click.argument("name")
@_words_argument
@_run_option
@store_option
@json_option
def signal(file: Path, name: str, words: tuple[str, ...], chosen: str | None, store: str | None, as_json: bool) -> None:
    """Send a signal to a run, with NAME=VALUE as its fields."""
    runs = _runs(file, chosen, store) or [wfexec.open_run(file, store=store)]
    if len(runs) > 1:
        raise Refusal(
            f"{len(runs)} runs are unfinished; choose {listing((run.id for run in runs), 'or', most=5)} with --run"
        )
    types = signal_fields(runs[0].program(), name)
    types = {
        word.partition("=")[0]: ANY for word in words if word.partition("=")[0].isidentifier() and "=" in word
    } | types
    if not runs[0].signal(name, values_in_words(words, types, "the signal", "field")):
        tell(f"warning: nothing is waiting for the signal `{name}` now; the run reports it if nothing ever takes it")
    _acknowledge(file, store, runs[0], f"the signal `{name}`", as_json, signal=name)


def _runs(file: Path, chosen: str | None, store: str | None) -> list[Run]:
    if chosen is not None:
        return [wfexec.open_run(file, chosen, store=store)]
    catalogue = Catalogue(file, store)
    unfinished = catalogue.unfinished()
    if not unfinished:
        catalogue.all()  # for its complaint about a file that does not exist
    tell(*(f"note: {note}" for note in catalogue.runs_elsewhere()))
    return [Run(record) for record in unfinished]


def _action(question: Question, flags: list[str], names: list[str]) -> str:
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
        raise Refusal(f"say what is to become of `{question.task}`: add --retry, --supply or --fail")
    return fitting[0]


def _acknowledge(file: Path, store: str | None, run: Run, what: str, as_json: bool, **fields: str) -> None:
    is_stored = (state := run.state()) in ("waiting", "interrupted") and run.has_news()
    if as_json:
        print_json({"run": run.id, "state": state, "stored": is_stored, **fields})
    elif is_stored:
        resume = wording.command("resume", short_path(file), run.id, *Catalogue(file, store).database.option)
        say(f"{what} is stored; carry the run on with: {resume}")
    else:
        say(f"run {run.id} has taken up {what}")
