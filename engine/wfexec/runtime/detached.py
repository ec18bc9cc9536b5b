"""Starts an engine in a process of its own, which outlives its caller."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from wfexec import system
from wfexec.refusal import Refusal
from wfexec.runtime.engine import Engine
from wfexec.runtime.request import Request
from wfexec.store.catalogue import Catalogue
from wfexec.store.record import Record
from wfsl.problems import InvalidWorkflow

ENGINE_LOG = "engine.log"


def detach(request: Request, catalogue: Catalogue) -> Record:
    """Returns once the run is stored and its engine holds the lock."""
    setup = request.setup
    path = request.program.path
    order = {
        "request": [str(path), request.workflow.name, setup.jobs, setup.site, setup.seed, setup.sources[path]],
        "inputs": setup.inputs,
        "store": catalogue.place,
        "import_path": list(map(str, sys.path)),
    }
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(system.python_command(__name__), **pipes, **system.APART)
    assert process.stdin and process.stdout
    with suppress(OSError), process.stdin:  # its death is noticed on reading
        process.stdin.write(json.dumps(order).encode())
    with process.stdout:
        last_line = b"".join(process.stdout.read().splitlines()[-1:]).decode(errors="replace")
    threading.Thread(target=process.wait, daemon=True).start()
    try:
        answer = json.loads(last_line)
    except ValueError:
        raise Refusal(f"the engine did not start: {last_line}") from None
    if "refusal" in answer:
        raise Refusal(answer["refusal"])
    return catalogue.find(answer["run"])


def main() -> None:
    order = json.load(sys.stdin.buffer)
    sys.path[:] = order["import_path"]
    try:
        request = Request.of(*order["request"]).given(order["inputs"])
        engine = Engine(request, Catalogue(request.program.path, order["store"]))
    except (Refusal, InvalidWorkflow) as error:
        print(json.dumps({"refusal": str(error)}))
        return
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
