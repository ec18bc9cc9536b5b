"""Kills real engines, and times what recovery costs. docs/benchmarks.md has the method."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

import psutil

import wfexec
from run import Line, report

HERE = Path(__file__).resolve().parent
WFEXEC = [sys.executable, "-m", "wfexec"]
TOKENS, STAGES, LENGTH = 40, 4, 80.0  # of the pipeline; its length is in seconds
CRASH_AT = 0.7


@contextmanager
def project() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=".scratch-", dir=HERE) as scratch:
        yield Path(shutil.copytree(HERE / "recovering", Path(scratch, "project")))


def start(folder: Path, *arguments: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [*WFEXEC, *arguments, "--json", "--quiet"], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def outputs_of(engine: subprocess.Popen[bytes]) -> dict[str, object]:
    status, told = engine.communicate()
    if engine.returncode:
        sys.exit(f"a run did not finish:\n{told.decode()}")
    return dict(json.loads(status)["outputs"])


def lines_of(path: Path) -> list[str]:
    return path.read_text().splitlines() if path.exists() else []


def wait_until(condition: Callable[[], object], engine: subprocess.Popen[bytes]) -> None:
    while not condition() and engine.poll() is None:
        time.sleep(0.005)


def kill_all(engine: subprocess.Popen[bytes]) -> None:
    """As when the machine is lost."""
    for process in (psutil.Process(engine.pid), *psutil.Process(engine.pid).children(recursive=True)):
        process.kill()
    engine.communicate()


def kills(count: int = 200) -> Iterator[Line]:
    def once(folder: Path) -> subprocess.Popen[bytes]:
        return start(folder, "mixed.wfsl", "--key", "k", "--seed", "1", "--jobs", "2")

    with project() as folder:
        whole, jobs = outputs_of(once(folder)), sorted(lines_of(folder / "jobs"))
    luck, killed, runs, wrong, twice, adoptions, repeats = Random(1), 0, 0, 0, 0, 0, 0
    while killed < count:
        with project() as folder:
            while killed < count:
                engine = once(folder)
                try:  # some fall in the start-up, and in the recovery from the kill before
                    engine.wait(luck.uniform(0.3, 1.2))
                    break
                except subprocess.TimeoutExpired:
                    engine.kill()
                    engine.wait()
                    killed += 1
            runs += 1
            wrong += outputs_of(once(folder)) != whole
            twice += sorted(lines_of(folder / "jobs")) != jobs
            (run,) = wfexec.runs(folder / "mixed.wfsl")
            adoptions += sum(len(event.data["keys"]) for event in run.events() if event.kind == "adopt")
            repeats += sum(repeat.times for repeat in run.status().repeated)
    figures = f"{runs} runs of {len(jobs)} shell jobs; {adoptions} adopted, {repeats} lost attempts repeated"
    result = f"{wrong} with other outputs, {twice} with a job missing or run twice"
    yield Line(f"{killed} `kill -9`s", figures, result, wrong == twice == 0)


def pipeline() -> Iterator[Line]:
    pause = LENGTH / (TOKENS + STAGES - 1)  # the stages overlap
    arguments = ["pipeline.wfsl", f"count={TOKENS}", f"pause={pause}", "--jobs", str(STAGES + 1)]

    def calls(folder: Path) -> list[tuple[int, int, float, float]]:
        return [tuple(json.loads(line)) for line in lines_of(folder / "calls")]

    def span(folder: Path) -> float:
        return max(call[3] for call in calls(folder)) - min(call[2] for call in calls(folder))

    with project() as folder:
        bare = subprocess.check_output([sys.executable, "bare.py", str(TOKENS), str(pause)], cwd=folder)
        whole, bare_time = json.loads(bare), span(folder)
    with project() as folder:
        began = time.time()
        is_right = outputs_of(start(folder, *arguments)) == whole
        overhead, around = span(folder) / bare_time - 1, time.time() - began - span(folder)
        figures = f"{span(folder):.2f} s; bare threads {bare_time:.2f} s; start-up and exit {around:.2f} s"
    yield Line("Recording a pipeline", figures, f"{overhead:.2%} (target 0.5%)", is_right and overhead <= 0.005)

    for recovery in ("checkpoint", "replay"):
        with project() as folder:
            engine = start(folder, *arguments)
            wait_until(lambda: calls(folder), engine)
            time.sleep(calls(folder)[0][2] + CRASH_AT * LENGTH - time.time())
            kill_all(engine)
            done = {call[:2] for call in calls(folder)}
            (folder / "calls").unlink()
            began = time.time()
            is_right = outputs_of(start(folder, "resume", "pipeline.wfsl", "--recovery", recovery)) == whole
            new = [call for call in calls(folder) if call[:2] not in done]
            restored = max(min(call[2] for call in new if call[0] == stage) for stage in range(STAGES))
        start_up = first_step_time()
        share = (restored - began - start_up) / (CRASH_AT * LENGTH)
        figures = f"{restored - began:.2f} s, of which start-up {start_up:.2f} s"
        target = " (target 0.5%)" * (recovery == "checkpoint")
        is_met = is_right and (share <= 0.005 or not target)
        yield Line(f"Restoring it by `{recovery}`", figures, f"{share:.2%} of the time run{target}", is_met)


def first_step_time() -> float:
    """From the command until a new run of one task makes its call: Python, the engine and one worker."""
    times = []
    with project() as folder:
        for _ in range(4):
            began = time.time()
            outputs_of(start(folder, "one_call.wfsl"))
            times.append(json.loads(lines_of(folder / "calls")[-1])[2] - began)
    return median(times[1:])  # the first also made the store


class Resumption(NamedTuple):
    events: int
    megabytes: float  # of the engine, when it was killed
    seconds: dict[str, float]  # by the kind of generator


def length() -> Iterator[Line]:
    short, long = resumed_after(10_000), resumed_after(1_000_000)
    for kind, seconds in long.seconds.items():
        ratio, target = seconds / short.seconds[kind], " (target 2×)" * (kind == "seeks")
        figures = f"{seconds:.2f} s after {long.events:,} events; {short.seconds[kind]:.2f} s after {short.events:,}"
        yield Line(
            f"Resuming a stream whose generator {kind}", figures, f"{ratio:.2f}×{target}", ratio <= 2 or not target
        )
    growth = long.megabytes / short.megabytes
    figures = f"{long.megabytes:.0f} MB; {short.megabytes:.0f} MB after the short one"
    yield Line("The engine's memory after the long one", figures, f"{growth:.2f}×", growth <= 1.25)


def resumed_after(events: int) -> Resumption:
    """Times `resume` to the end of a run that has one call left."""
    with project() as folder:
        outputs_of(start(folder, "long.wfsl", "count=100"))
        count = 103 * events // len(wfexec.open_run(folder / "long.wfsl").events())
        engine = start(folder, "long.wfsl", f"count={count}", f"held={count}")
        wait_until((folder / "held").exists, engine)
        megabytes = psutil.Process(engine.pid).memory_info().rss / 1e6
        kill_all(engine)
        journalled = wfexec.open_run(folder / "long.wfsl").events(after=events)[-1].seq

        def seconds(kind: str) -> float:
            copy = Path(shutil.copytree(folder, folder.with_name("copy")))
            (copy / kind).touch()
            os.sync()
            began = time.perf_counter()
            outputs, taken = outputs_of(start(copy, "resume", "long.wfsl")), time.perf_counter() - began
            if outputs != {"total": count * (count + 1) // 2}:
                sys.exit(f"the resumed run gave {outputs}")
            shutil.rmtree(copy)
            return taken

        kinds = ("seeks", "begins again")
        return Resumption(journalled, megabytes, {kind: median(seconds(kind) for _ in range(3)) for kind in kinds})


def main() -> int:
    benchmarks = {benchmark.__name__: benchmark for benchmark in (kills, pipeline, length)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(benchmarks), action="append")
    return report(line for name in parser.parse_args().only or benchmarks for line in benchmarks[name]())


if __name__ == "__main__":
    sys.exit(main())
