"""Builds the batch script, and the options of `sbatch`, for one attempt."""

import math
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from wfexec.sites.slurm.spool import JobFolder
from wfsl.model.sites import SiteSpec

# The job itself enforces a task's `memory` and `timeout`, so Slurm's limits leave it some room.
_SPARE_MEMORY = 128 * 2**20
_SPARE_TIME = 60


@dataclass(frozen=True, slots=True)
class JobResources:
    """The resources that a task asks for, which override its site's options."""

    cores: int = 0
    memory: float = 0
    timeout: float | None = None


def sbatch_options(site: SiteSpec, name: str, resources: JobResources, folder: JobFolder) -> list[str]:
    site_options = site.options
    memory = resources.memory + _SPARE_MEMORY if resources.memory else site_options.get("memory")
    timeout = site_options.get("timeout") if resources.timeout is None else resources.timeout + _SPARE_TIME
    values = {
        "job-name": name,
        "partition": site_options.get("partition"),
        "account": site_options.get("account"),
        "cpus-per-task": resources.cores or site_options.get("cores"),
        "mem": memory and f"{math.ceil(memory / 2**20)}M",
        "time": timeout and math.ceil(timeout / 60),
        "chdir": folder.path,
        "output": _as_file_pattern(folder.log),
    }
    flags = [word for flag in site_options.get("flags", ()) for word in shlex.split(flag)]
    # A job that Slurm put back in the queue would be a second attempt that nobody had asked for.
    return [*flags, *(f"--{option}={value}" for option, value in values.items() if value), "--no-requeue"]


def _as_file_pattern(path: Path) -> str:
    """Escapes a path for `--output`. Slurm expands `%j` and the like in it, unless it holds a backslash."""
    text = str(path)
    if "\\" in text:
        return text.replace("\\", "\\\\")
    # Slurm puts the job's folder before a bare name and only then expands it, so that folder needs escaping too.
    return text.replace("%", "%%") if "%" in text else path.name


def script_of(site: SiteSpec, options: list[str], folder: JobFolder, exit_marker: Path) -> str:
    job = shlex.join(["-P", "-u", "-m", "wfexec.sites.slurm.job", str(folder.path)])
    engine = shlex.quote(sys.executable)
    if named := site.options.get("python"):
        # The engine's Python starts the site's. A node that lacks it needs wfstudio in the site's own.
        program = shlex.quote(str(Path(named, "bin", "python")) if Path(named).is_dir() else named)
        engine = f"\"$({engine} -P -c 'import wfexec' 2>/dev/null && echo {engine} || echo {program})\""
    lines = [
        "#!/bin/bash",
        *(f"#SBATCH {shlex.quote(option)}" for option in options if option.isprintable()),
        # However the script ends, even in `setup`, it leaves a marker, which tells the engine to ask Slurm soon.
        # The trap calls a function so that the marker's path needs only one level of quoting.
        f"mark_exit() {{ : > {shlex.quote(str(exit_marker))}; }}",
        "trap mark_exit EXIT",
        "set -e",
        *site.options.get("setup", ()),
        f"{engine} {job}",
    ]
    return "".join(f"{line}\n" for line in lines)
