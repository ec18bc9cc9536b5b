"""Times the start of a command, and how each command grows with ten times the tasks."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from designer import workflow
from run import FOR_EACH, HERE, STEPS, Line, measure, report

WFEXEC = [sys.executable, "-m", "wfexec"]
SCENARIO = "scenario usual for Large { arrivals every 1 h; cases 20; replications 1 }\n"
# It ends with a question, so that a run is left waiting with its whole journal behind it.
QUESTION = 'task ask -> (ok: bool) { human "Go?"; takes 1 s }\n t0_24 enables ask after 1 s\n ask enables end'


def start_up() -> Iterator[Line]:
    peer = [sys.executable, "-c", "import sqlalchemy, lark"]
    for what, task in {"shell": "{ shell 'true' }", "Python": '{ python "steps:nothing" }'}.items():
        files = {"flow.wfsl": FOR_EACH.format(task=task), "steps.py": STEPS}
        command = [*WFEXEC, "flow.wfsl", "count=1", "--json"]
        pairs = [(measure(command, files, is_done).seconds, measure(peer, {}, bool).seconds) for _ in range(15)]
        own, bare = map(median, zip(*pairs, strict=True))
        figures = f"{own:.2f} s; importing SQLAlchemy and Lark {bare:.2f} s"
        yield Line(f"One {what} task, in a new store", figures, f"{own / bare:.2f}× (target 2×)", own <= 2 * bare)


def is_done(folder: Path) -> bool:
    return json.loads((folder / "stdout").read_text())["state"] == "done"


def times(tasks: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory(prefix=".scratch-", dir=HERE) as folder:

        def timed(*command: str, code: int = 0) -> float:
            began = time.perf_counter()
            done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            if done.returncode != code:
                sys.exit(f"{command} did not do its work:\n{done.stderr[-2000:]}")
            return time.perf_counter() - began

        Path(folder, "flow.wfsl").write_text(workflow(tasks).replace("t0_24 enables end", QUESTION) + SCENARIO)
        found = {
            "Parse and tidy": timed(*WFEXEC, "fmt", "flow.wfsl"),
            "Check": timed(*WFEXEC, "check", "flow.wfsl"),
            "Simulate 20 cases": timed(*WFEXEC, "simulate", "flow.wfsl"),
            "Open in the window": timed(sys.executable, str(HERE / "designer.py"), "flow.wfsl"),
            "Run": timed(*WFEXEC, "flow.wfsl", "--quiet", code=3),
        }
        timed(*WFEXEC, "answer", "flow.wfsl", "ask", "ok=true")
        return found | {"Resume": timed(*WFEXEC, "resume", "flow.wfsl", "--quiet")}


def tenfold() -> Iterator[Line]:
    small, large = times(1_000), times(10_000)
    for what, seconds in large.items():
        figures, growth = f"{seconds:.1f} s; 1,000 take {small[what]:.1f} s", seconds / small[what]
        yield Line(f"{what}, 10,000 tasks", figures, f"{growth:.1f}× the time", growth <= 10 * 1.25)


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (start_up, tenfold)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(benchmarks), action="append")
    sys.exit(report(line for name in parser.parse_args().only or benchmarks for line in benchmarks[name]()))
