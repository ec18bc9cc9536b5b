"""Finds the subcommand that is meant, and turns every way in which it can end into an exit code."""

import gc
import io
import os
import sys
import tempfile
import traceback
from importlib import import_module
from keyword import iskeyword
from pathlib import Path
from typing import NamedTuple, NoReturn

import click

from wfexec.cli.output import ExitCode, print_json, print_stderr
from wfexec.errors import Refusal
from wfexec.sites.spawning import spawn_ahead
from wfsl.problems import InvalidWorkflow, did_you_mean
from wfsl.values import Values


class _Subcommand(NamedTuple):
    module: str  # It is imported only when it is used, so that `check` never pays for the database.
    summary: str  # for the list in `wfexec --help`


_SUBCOMMANDS = {
    "run": _Subcommand("run", "Run a workflow."),
    "resume": _Subcommand("resume", "Carry on after a crash, a failure or a wait."),
    "pause": _Subcommand("debugging", "Pause a run."),
    "continue": _Subcommand("debugging", "Let a paused run go on."),
    "simulate": _Subcommand("simulate", "Simulate scenarios, and compare them."),
    "check": _Subcommand("source", "Report every problem in a file and its imports."),
    "fmt": _Subcommand("source", "Tidy a file's spacing, and keep its comments."),
    "stubs": _Subcommand("source", "Write Python skeletons for the functions that are missing."),
    "runs": _Subcommand("history", "List a file's runs, oldest first."),
    "status": _Subcommand("history", "Show the state of a run, or of one of its tasks."),
    "cancel": _Subcommand("history", "Stop a run, with every process that it started."),
    "log": _Subcommand("log", "Print a run's events."),
    "faults": _Subcommand("faults", "Show which remedies cured which faults."),
    "fit": _Subcommand("fit", "Fit `takes` and `fails` to the file's real runs."),
    "plan": _Subcommand("plan", "Show the cheapest plan of each composed task."),
    "sites": _Subcommand("sites", "Test whether each site would take work."),
    "inbox": _Subcommand("people", "List what the file's runs ask of people."),
    "answer": _Subcommand("people", "Answer a question."),
    "signal": _Subcommand("people", "Send a signal to a run."),
    "why": _Subcommand("provenance", "Show where a result came from."),
    "diff": _Subcommand("diff", "Compare two files or two runs."),
    "export": _Subcommand("export", "Write a picture, BPMN, or a run's report or provenance."),
    "import": _Subcommand("importing", "Turn BPMN, WfFormat, JSDL or Globus RSL into a workflow."),
    "clean": _Subcommand("clean", "Remove runs that have ended, with their files."),
    "library": _Subcommand("library", "List the built-in tasks, or copy one."),
}
_OWN_OPTIONS = ("-h", "--help", "--version")


def _start_logging(context: click.Context, option: click.Parameter, is_verbose: bool) -> None:
    if is_verbose:
        from wfexec.verbose_logging import log_to_standard_error

        log_to_standard_error()


_VERBOSE = click.Option(
    ["-v", "--verbose"],
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=_start_logging,
    help="Print the engine's log, with tracebacks, to standard error.",
)


class _LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SUBCOMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, subcommand.summary) for name, subcommand in _SUBCOMMANDS.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SUBCOMMANDS:
            return None
        function = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        command: click.Command = getattr(import_module(f"wfexec.cli.{_SUBCOMMANDS[cmd_name].module}"), function)
        if _VERBOSE not in command.params:
            command.params.append(_VERBOSE)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if len(args) > 1 and args[0] in _VERBOSE.opts and not args[1].startswith("-"):
            args = [args[1], args[0], *args[2:]]  # it is an option of each command
        if args and args[0] not in (*_SUBCOMMANDS, *_OWN_OPTIONS):
            if args[0].isalpha() and not os.path.lexists(args[0]):
                fix = did_you_mean(args[0], [*_SUBCOMMANDS, *(path.name for path in Path().glob("*.wfsl"))])
                raise Refusal(f"there is no command or file `{args[0]}`; {fix or 'see `wfexec --help`'}")
            args = ["run", *args]
        if args[:1] in (["run"], ["resume"]):
            spawn_ahead()
        return super().parse_args(ctx, args)


@click.group(cls=_LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="wfstudio")
def wfexec() -> None:
    """Runs workflow files. `wfexec FILE [NAME=VALUE]...` is short for `wfexec run FILE ...`.

    Exit codes: 0 done, 1 failed or cancelled, 2 bad input, 3 waiting or paused, 130 interrupted.
    """


def main() -> NoReturn:
    # Reading a file makes many objects and no garbage, so the collector is called far less often than by default.
    gc.set_threshold(200_000, 20, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = wfexec.main(prog_name="wfexec", standalone_mode=False)
    except click.NoSuchOption as error:
        message = _format_unknown_flag(error)
        print_stderr(f"error: {message}")
        code = _report_refusal(message)
    except click.ClickException as error:
        error.show()
        code = _report_refusal(error.format_message())
    except InvalidWorkflow as error:
        print_stderr(str(error))
        first = next(problem for problem in error.problems if problem.severity == "error")
        code = _report_refusal(first.message, {"problems": [problem.to_json() for problem in error.problems]})
    except Refusal as refusal:
        _log_traceback()
        print_stderr(f"error: {refusal}")
        code = _report_refusal(str(refusal)) if refusal.has_changed_nothing else _report_stop(str(refusal))
    except (click.Abort, KeyboardInterrupt):
        code = ExitCode.INTERRUPTED
    except Exception as error:
        code = _report_crash(error)
    gc.freeze()  # a last collection of the model would only slow the exit down
    sys.exit(code)


def _format_unknown_flag(error: click.NoSuchOption) -> str:
    word = error.option_name.removeprefix("--")
    command = error.ctx.command_path if error.ctx else "wfexec"
    fixes = [did_you_mean(error.option_name, error.possibilities or ()) or f"see `{command} --help`"]
    if word in _SUBCOMMANDS:
        fixes = [f"it is a command: `wfexec {word} FILE`"]
    elif word.isidentifier() and command.endswith(" run"):
        fixes.insert(0, f"an input is written `{word}=VALUE`")
    return f"there is no flag `{error.option_name}`; {'; otherwise '.join(fixes)}"


def _report_refusal(message: str, more: Values | None = None) -> int:
    if "--json" in sys.argv[1:]:
        print_json({"state": "refused", "error": message} | (more or {}))
    return ExitCode.BAD_INPUT


def _report_stop(message: str) -> int:
    if "--json" in sys.argv[1:]:
        print_json({"state": "interrupted", "error": message})
    return ExitCode.FAILED


def _log_traceback() -> None:
    import logging  # it is imported late, since most commands end without needing it

    logging.getLogger(__name__).debug("The command has ended with an exception.", exc_info=True)


def _report_crash(error: Exception) -> int:
    _log_traceback()
    if isinstance(error, OSError | MemoryError):
        print_stderr(f"error: {str(error) or 'there is not enough memory'}")
        return ExitCode.FAILED
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="wfexec-", suffix=".log", delete=False) as file:
        traceback.print_exception(error, file=file)
    print_stderr(
        f"error: wfexec had an internal error ({type(error).__name__}: {error}); the details are in {file.name}"
    )
    return ExitCode.FAILED
