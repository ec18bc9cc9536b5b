"""What an attempt needs on a worker that shares no disk with the engine."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path

from wfexec.kernel.messages import Launch
from wfexec.operations.stamps import declared_files, likely_files
from wfsl import tagged_json
from wfsl.values import paths_in


def may_need_files(launch: Launch) -> bool:
    """For the worker, which cannot look."""
    return bool(launch.kind != "python" or launch.history or launch.earlier_folders or any(paths_in(launch.inputs)))


def files_for(launch: Launch) -> Iterator[str]:
    yield from (*declared_files(launch), *likely_files(launch))
    for folder in launch.earlier_folders:
        yield from _matching(folder, launch.carry)
    if launch.history:
        yield launch.history
        with Path(launch.history).open("rb") as lines:
            for call in map(tagged_json.loads, lines):
                yield from paths_in([call.get("inputs", {}).get(name) for name in launch.file_inputs])


def code_in(here: str, shipped: Sequence[str]) -> Iterator[str]:
    """The modules beside the workflow, its packages with their data, and what the site's `ship` names."""
    yield from _matching(here, ["*.py", *shipped])
    for folder in Path(here).iterdir():
        if folder.name.isidentifier() and folder.is_dir() and any(folder.glob("*.py")):
            found = _matching(str(folder), ["**" if (folder / "__init__.py").exists() else "**/*.py"])
            yield from (path for path in found if Path(path).is_file() and "__pycache__" not in path)


def _matching(folder: str, patterns: Sequence[str]) -> Iterator[str]:
    for pattern in patterns:
        yield from (str(Path(folder, name)) for name in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
