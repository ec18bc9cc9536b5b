"""The batch script of one attempt."""

import math
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from wfexec.sites.slurm.mail import Desk
from wfsl.model.sites import SiteSpec

# The job holds a task to its own `memory` and `timeout`, so Slurm's limits leave room for the job itself.
_SPARE_MEMORY, _SPARE_TIME = 128 * 2**20, 60


@dataclass(frozen=True, slots=True)
class Needs:
    """What a task asks for, which wins over what its site says."""

    cores: int = 0
    memory: float = 0
    timeout: float | None = None


def sbatch_options(site: SiteSpec, name: str, needs: Needs, desk: Desk) -> list[str]:
    given = site.options
    memory = needs.memory + _SPARE_MEMORY if needs.memory else given.get("memory")
    timeout = given.get("timeout") if needs.timeout is None else needs.timeout + _SPARE_TIME
    values = {
        "job-name": name,
        "partition": given.get("partition"),
        "account": given.get("account"),
        "cpus-per-task": needs.cores or given.get("cores"),
        "mem": memory and f"{math.ceil(memory / 2**20)}M",
        "time": timeout and math.ceil(timeout / 60),
        "chdir": desk.path,
        "output": _as_file_pattern(desk.log),
    }
    flags = [word for flag in given.get("flags", ()) for word in shlex.split(flag)]
    # A job that Slurm put back in the queue would be a second attempt that nobody had asked for.
    return [*flags, *(f"--{option}={value}" for option, value in values.items() if value), "--no-requeue"]


def _as_file_pattern(path: Path) -> str:
    """Escapes a path for `--output`. Slurm expands `%j` and the like in it, unless it holds a backslash."""
    text = str(path)
    if "\\" in text:
        return text.replace("\\", "\\\\")
    # Slurm puts the job's folder before a bare name and only then expands it, so that folder needs escaping too.
    return text.replace("%", "%%") if "%" in text else path.name


def script_of(site: SiteSpec, options: list[str], desk: Desk, bell: Path) -> str:
    job = [site.options.get("python", sys.executable), "-P", "-u", "-m", "wfexec.sites.slurm.job", str(desk.path)]
    lines = [
        "#!/bin/bash",
        *(f"#SBATCH {shlex.quote(option)}" for option in options if option.isprintable()),
        f"ring() {{ : > {shlex.quote(str(bell))}; }}",
        "trap ring EXIT",
        "set -e",
        *site.options.get("setup", ()),
        shlex.join(job),
    ]
    return "".join(f"{line}\n" for line in lines)
