"""The `wfdesigner` command. Qt is imported late, so that a machine without its libraries is told what to install."""

import sys
import tempfile
import traceback
from pathlib import Path
from types import TracebackType

import click

from wfdesigner import startup


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("file", required=False, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--export",
    "out",
    type=click.Path(path_type=Path, readable=False),
    metavar="OUT",
    help="Write the canvas's picture as .png, .svg, .pdf or .dot, and open no window.",
)
@click.version_option(package_name="wfstudio")
def main(file: Path | None, out: Path | None) -> None:
    """Opens a workflow FILE in a window, where F5 runs it. A BPMN file or a WfFormat trace is imported."""
    if out is None:
        raise SystemExit(_open_window(file))
    if file is None:
        raise click.UsageError("--export needs a workflow FILE to draw")
    _export(file, out)


def _open_window(file: Path | None) -> int:
    from wfsl import InvalidWorkflow
    from wfsl.formats.endings import is_foreign
    from wfsl.reading.files import read_text

    if file and not (is_foreign(file) and file.is_file()):
        try:
            read_text(file)
        except InvalidWorkflow as error:
            startup.refuse(str(error))
    application = startup.start_qt(headless=False)
    from wfdesigner.window.main import MainWindow

    window = MainWindow()

    def own_up(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", prefix="wfdesigner-", suffix=".log", delete=False
        ) as log:
            traceback.print_exception(kind, error, trace, file=log)
        window.notice.warn(
            f"wfdesigner met a fault of its own ({kind.__name__}: {error}); the details are in {log.name}"
        )

    sys.excepthook = own_up
    if file:
        window.filing.open(file)
    window.show()
    return application.exec()


def _export(file: Path, out: Path) -> None:
    from wfsl import InvalidWorkflow

    startup.start_qt(headless=True)
    from wfdesigner.canvas.printing import ExportError, export_file

    try:
        problems = export_file(file, out)
    except InvalidWorkflow as error:
        startup.refuse(str(error))
    except ExportError as error:
        startup.refuse(f"error: {error}")
    for problem in problems:
        click.echo(problem, err=True)
