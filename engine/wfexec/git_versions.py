"""Reads a file, with its imports, as it was in the last commit of its Git repository."""

import subprocess
from pathlib import Path

from wfsl.decoding import NotText, decode
from wfsl.loader.files import read_program, read_text
from wfsl.model.program import Program
from wfsl.problems import InvalidWorkflow, Location, Problem, short_path


def committed_program(path: Path) -> Program:
    """Raises `InvalidWorkflow` if the file was not committed. An import that Git does not hold is read from disk."""
    main = path.resolve()

    def read(file: Path) -> str:
        folder = next(parent for parent in file.parents if parent.is_dir())
        name = file.relative_to(folder).as_posix()
        try:
            shown = subprocess.run(["git", "-C", folder, "show", f"HEAD:./{name}"], capture_output=True, check=False)
            if shown.returncode == 0:
                return decode(shown.stdout).exact_text
        except FileNotFoundError:
            raise _refusal(file, "Git is not installed", "install it, or compare with another file") from None
        except NotText as error:
            raise _refusal(file, f"the committed `{file.name}` is {error}", "compare with another file") from None
        if file != main:
            return read_text(file)
        cause = shown.stderr.decode(errors="replace").strip().removeprefix("fatal: ").partition("\n")[0]
        raise _refusal(file, f"Git has no commit of `{short_path(file)}` ({cause})", "compare with another file")

    return read_program(main, read)


def _refusal(file: Path, message: str, fix: str) -> InvalidWorkflow:
    return InvalidWorkflow([Problem("error", "missing-file", message, Location(file, 1), fix)])
