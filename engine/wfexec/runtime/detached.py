"""Starts an engine in a process of its own, which outlives its caller."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from wfexec import system
from wfexec.refusal import MixedVersions, Refusal
from wfexec.runtime import starting
from wfexec.runtime.engine import Engine, Patience
from wfexec.runtime.opening import Opening
from wfexec.runtime.request import Options, Request
from wfexec.store.catalogue import Catalogue
from wfexec.store.record import Record
from wfsl import tagged_json
from wfsl.problems import InvalidWorkflow
from wfsl.values import Values

ENGINE_LOG = "engine.log"


def detach(request: Request, catalogue: Catalogue) -> Record:
    """Returns once the run is stored and its engine holds the lock."""
    setup, path = request.setup, request.program.path
    options = replace(request.options, text=setup.sources[path])
    return catalogue.find(_start(path, catalogue.database.place, {"options": asdict(options), "inputs": setup.inputs}))


def detach_again(record: Record, policy: str | None, recovery: str) -> Record:
    """Resumes a run, and returns once it counts as running."""
    order = {"run": record.id, "policy": policy, "recovery": recovery}
    return Catalogue(record.file, record.database.place).find(_start(record.file, record.database.place, order))


def _start(file: Path, store: str | None, order: Values) -> str:
    order = order | {"file": str(file), "store": store, "import_path": list(map(str, sys.path))}
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(system.python_command(__name__), **pipes, **system.APART)
    assert process.stdin and process.stdout
    with suppress(OSError), process.stdin:  # its death is noticed on reading
        process.stdin.write(tagged_json.dumps(order).encode())
    with process.stdout:
        last_line = b"".join(process.stdout.read().splitlines()[-1:]).decode(errors="replace")
    threading.Thread(target=process.wait, daemon=True).start()
    try:
        answer = json.loads(last_line)
    except ValueError:
        raise Refusal(f"the engine did not start: {last_line}; to see more, run `wfexec FILE` in a terminal") from None
    if "refusal" in answer:
        raise (MixedVersions if answer["is_about_versions"] else Refusal)(answer["refusal"])
    return str(answer["run"])


def _open(order: Values) -> Opening | Record:
    catalogue = Catalogue(order["file"], order["store"])
    if "run" in order:
        return starting.resume(catalogue.find(order["run"]), order["policy"], order["recovery"])
    request = Request.of(order["file"], Options(**order["options"])).given(order["inputs"])
    return starting.start(request, catalogue, follows=False)


def main() -> None:
    order = tagged_json.loads(sys.stdin.buffer.read())
    sys.path[:] = order["import_path"]
    try:
        opening = _open(order)
    except (Refusal, InvalidWorkflow) as error:
        print(json.dumps({"refusal": str(error), "is_about_versions": isinstance(error, MixedVersions)}))
        return
    if isinstance(opening, Record):
        print(json.dumps({"run": opening.id}))
        return
    engine = Engine(opening, Patience.FOR_TIMERS)
    with suppress(OSError):  # the caller may be gone already
        print(json.dumps({"run": engine.record.id}))
    with (engine.record.folder / ENGINE_LOG).open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    try:
        engine.run()
    except Refusal as refusal:
        sys.exit(str(refusal))


if __name__ == "__main__":
    main()
