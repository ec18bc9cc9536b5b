"""A task manager: it does its own work in Python, then starts its task as a process and waits for that."""

import subprocess
import sys
import time

TASK = "import sys, time\nuntil = time.process_time() + float(sys.argv[1])\nwhile time.process_time() < until: pass"


def manage(i: int, manager: float, work: float) -> None:
    until = time.thread_time() + manager
    while time.thread_time() < until:
        sum(range(200))
    subprocess.run([sys.executable, "-S", "-I", "-c", TASK, str(work)], check=True)
