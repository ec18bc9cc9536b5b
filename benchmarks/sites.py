"""Times work on Dask beside bare `distributed`, and counts what Slurm is asked. docs/benchmarks.md has the method."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from distributed import LocalCluster

from run import FOR_EACH, HERE, Cost, Line, against, measure, report

STEPS = "import time\n\ndef step(i, seconds):\n    if seconds:\n        time.sleep(seconds)\n"
WFEXEC = [sys.executable, "-m", "wfexec", "flow.wfsl", "--site", "there", "--quiet"]
PENDING, MOST_CALLS = 10_000, 30


def fan_out(site: str, seconds: float = 0, more: str = "") -> dict[str, str]:
    task = f'(i, seconds = {seconds}) {{ for each i in range(count); python "steps:step"; {more} }}'
    return {"flow.wfsl": f"{FOR_EACH.format(task=task)}site there {{ {site} }}\n", "steps.py": STEPS}


def ours(count: int, files: dict[str, str], repeats: int = 3) -> Cost:
    def is_right(folder: Path) -> bool:
        return f'"done": {count}' in (folder / "stdout").read_text()

    return measure([*WFEXEC, "--json", f"count={count}"], files, is_right, repeats)


def on_dask() -> Iterator[Line]:
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        address = cluster.scheduler_address

        def bare(count: int, seconds: float) -> Cost:
            command = [sys.executable, str(HERE / "dask_peer.py"), address, str(count), str(seconds)]
            return measure(command, {}, lambda folder: (folder / "stdout").read_text() == f"{count}\n", 3)

        def line(what: str, count: int, files: dict[str, str], peer: Cost, target: float | None = 0.8) -> Line:
            return against(what, count, ours(count, files), "bare", peer, target)

        site, empty = f'dask "{address}"', bare(10_000, 0)
        yield line("10,000 empty functions on Dask", 10_000, fan_out(site), empty)
        yield line("The same, with no shared disk", 10_000, fan_out(f"{site}; shared false"), empty)
        yield line("1,000 functions of 20 ms", 1_000, fan_out(site, 0.02), bare(1_000, 0.02))
        alone = fan_out(site, more="timeout 1 h")
        yield line("2,000 empty functions, each in a Dask task of its own", 2_000, alone, bare(2_000, 0), None)


def on_slurm() -> Iterator[Line]:
    """In a partition that is down, so that every job stays pending."""
    with tempfile.TemporaryDirectory(prefix=".scratch-", dir=HERE) as scratch:
        folder, books = Path(scratch), {name: Path(scratch, f"{name}.calls") for name in ("sbatch", "squeue")}
        for name, book in books.items():
            book.touch()
            (folder / name).write_text(f'#!/bin/sh\necho >> "{book}"\nexec {shutil.which(name)} "$@"\n')
            (folder / name).chmod(0o755)
        for name, text in fan_out(f'slurm; partition "closed"; slots {PENDING}').items():
            (folder / name).write_text(text)

        def calls(name: str) -> int:
            return books[name].stat().st_size

        env, began = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}, time.perf_counter()
        with subprocess.Popen([*WFEXEC, f"count={PENDING}"], cwd=folder, env=env) as engine:
            try:
                while calls("sbatch") < PENDING and engine.poll() is None:
                    time.sleep(0.2)
                rate, asked, used = PENDING / (time.perf_counter() - began), calls("squeue"), cpu_seconds(engine.pid)
                time.sleep(60)
                asked, used, pending = calls("squeue") - asked, cpu_seconds(engine.pid) - used, pending_jobs()
            finally:
                engine.send_signal(signal.SIGINT)
        if pending != PENDING or pending_jobs():
            sys.exit(f"{pending} jobs were pending, and {pending_jobs()} are left after the interrupt")
    yield Line(f"Submitting {PENDING:,} Slurm jobs", f"{rate:.0f}/s", "")
    figures = f"{asked} `squeue` calls; {used / 60:.1%} of a core"
    yield Line("A minute with all of them pending", figures, f"target {MOST_CALLS} calls at most", asked <= MOST_CALLS)


def cpu_seconds(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def pending_jobs() -> int:
    return subprocess.check_output(["squeue", "--noheader", "--states=pending", "--partition=closed"]).count(b"\n")


if __name__ == "__main__":
    benchmarks = {"dask": on_dask, "slurm": on_slurm}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(benchmarks), action="append")
    chosen = parser.parse_args().only or list(benchmarks)
    if "slurm" in chosen and "TEST_SLURM" not in os.environ:
        parser.error("run it under .ci/with-slurm, so that no real cluster gets its jobs")
    sys.exit(report(line for name in chosen for line in benchmarks[name]()))
