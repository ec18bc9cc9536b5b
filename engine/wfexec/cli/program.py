"""Finds the command that is meant, and turns every way in which it can end into an exit code."""

import gc
import io
import os
import sys
import tempfile
import traceback
from importlib import import_module
from keyword import iskeyword
from pathlib import Path
from typing import NoReturn

import click

from wfexec.cli.output import Exit, print_json, tell
from wfexec.refusal import Refusal
from wfexec.sites.spawning import spawn_ahead
from wfsl.problems import InvalidWorkflow, did_you_mean
from wfsl.values import Values

# Each is imported only when it is used, so that `check` never pays for the database.
_HOMES = {
    "run": "run",
    "resume": "resume",
    "simulate": "simulate",
    **dict.fromkeys(("check", "fmt", "stubs"), "source"),
    **dict.fromkeys(("runs", "status", "cancel"), "history"),
    "log": "log",
    "faults": "faults",
    "fit": "fit",
    "plan": "plan",
    "sites": "sites",
    **dict.fromkeys(("inbox", "answer", "signal"), "people"),
    "why": "provenance",
    "export": "export",
    "import": "importing",
    "clean": "clean",
    "library": "library",
}
_OWN_OPTIONS = ("-h", "--help", "--version")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        function = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        return getattr(import_module(f"wfexec.cli.{_HOMES[cmd_name]}"), function) if cmd_name in _HOMES else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*_HOMES, *_OWN_OPTIONS):
            if args[0].isalpha() and not os.path.lexists(args[0]):
                fix = did_you_mean(args[0], [*_HOMES, *(path.name for path in Path().glob("*.wfsl"))])
                raise Refusal(f"there is no command or file `{args[0]}`; {fix or 'see `wfexec --help`'}")
            args = ["run", *args]
        if args[:1] in (["run"], ["resume"]):
            spawn_ahead()
        return super().parse_args(ctx, args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="wfstudio")
def wfexec() -> None:
    """Runs workflow files. `wfexec FILE [NAME=VALUE]...` is short for `wfexec run FILE ...`.

    Exit codes: 0 done, 1 failed or cancelled, 2 bad input, 3 waiting for people or signals, 130 interrupted.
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
        tell(f"error: {(message := _about_unknown_flag(error))}")
        code = _refused(message)
    except click.ClickException as error:
        error.show()
        code = _refused(error.format_message())
    except InvalidWorkflow as error:
        tell(str(error))
        first = next(problem for problem in error.problems if problem.severity == "error")
        code = _refused(first.message, {"problems": [problem.to_json() for problem in error.problems]})
    except Refusal as refusal:
        tell(f"error: {refusal}")
        code = _refused(str(refusal)) if refusal.has_changed_nothing else _stopped(str(refusal))
    except (click.Abort, KeyboardInterrupt):
        code = Exit.INTERRUPTED
    except Exception as error:
        code = _crashed(error)
    gc.freeze()  # or leaving would begin by taking the model apart
    sys.exit(code)


def _about_unknown_flag(error: click.NoSuchOption) -> str:
    word, command = error.option_name.removeprefix("--"), error.ctx.command_path if error.ctx else "wfexec"
    fixes = [did_you_mean(error.option_name, error.possibilities or ()) or f"see `{command} --help`"]
    if word in _HOMES:
        fixes = [f"it is a command: `wfexec {word} FILE`"]
    elif word.isidentifier() and command.endswith(" run"):
        fixes.insert(0, f"an input is written `{word}=VALUE`")
    return f"there is no flag `{error.option_name}`; {'; otherwise '.join(fixes)}"


def _refused(message: str, more: Values | None = None) -> int:
    if "--json" in sys.argv[1:]:
        print_json({"state": "refused", "error": message} | (more or {}))
    return Exit.BAD_INPUT


def _stopped(message: str) -> int:
    if "--json" in sys.argv[1:]:
        print_json({"state": "interrupted", "error": message})
    return Exit.FAILED


def _crashed(error: Exception) -> int:
    if isinstance(error, OSError | MemoryError):
        tell(f"error: {error or 'there is not enough memory'}")
        return Exit.FAILED
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="wfexec-", suffix=".log", delete=False) as file:
        traceback.print_exception(error, file=file)
    tell(f"error: wfexec met a fault of its own ({type(error).__name__}: {error}); the details are in {file.name}")
    return Exit.FAILED
