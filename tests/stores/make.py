"""Makes the store that a new format is tested against from then on. Usage: make.py format-N

It holds a finished, a failed, a waiting and an interrupted run of `source/flow.wfsl`, in that order.
"""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import wfexec

HERE = Path(__file__).resolve().parent


def main(folder):
    shutil.copytree(HERE / "source", folder)
    flow, store = folder / "flow.wfsl", folder / "store"
    for inputs in ({}, {"needs_file": "go"}, {"asks": True}):
        wfexec.run(flow, inputs, store=store, jobs=2)
    engine = subprocess.Popen([sys.executable, "-m", "wfexec", flow, "held_by=go", "--store", store, "--quiet"])
    time.sleep(5)  # by then only the last call of `add` is left
    engine.kill()
    time.sleep(2)
    with closing(sqlite3.connect(store / "runs.db")) as connection:
        connection.execute("vacuum")
    (folder / "marks").unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:  # so that the store names no one's home folder
        main(made := Path(scratch, "project"))
        shutil.copytree(made, HERE / sys.argv[1], ignore=shutil.ignore_patterns("__pycache__"))
