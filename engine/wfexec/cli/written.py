"""Writes a workflow file that a command has made."""

from collections.abc import Iterable
from pathlib import Path

from wfexec.refusal import Refusal
from wfsl.problems import file_trouble
from wfsl.saving import save


def require_workflow_file(out: Path, sources: Iterable[Path]) -> None:
    if out.suffix.lower() != ".wfsl":
        raise Refusal(
            f"`{out}` does not end in `.wfsl`, so it may be a file that should not be replaced; choose a name that does"
        )
    if out.exists() and any(source.exists() and out.samefile(source) for source in sources):
        raise Refusal(f"`{out}` is the source itself; give the workflow another name")


def write_workflow(out: Path, text: str) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        save(out, text.encode())
    except OSError as error:
        raise Refusal(f"cannot write `{out}`: {file_trouble(error)}") from None
