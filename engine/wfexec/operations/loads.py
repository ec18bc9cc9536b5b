"""The real load that a stand-in puts on the machine."""

import hashlib
import math
import time
from concurrent.futures import ThreadPoolExecutor

_BLOCK = bytes(2**18)  # hashing one lets other threads run meanwhile


def bear(seconds: float, cores: float, size: float) -> None:
    """It spends a fixed amount of processor time, so it lasts longer on a machine that is busy."""
    held = b"\1" * int(size)  # written, so that the pages are really taken
    if threads := math.ceil(cores):
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(_burn, [seconds * cores / threads] * threads))
    time.sleep(seconds * (1 - cores / (threads or 1)))
    del held


def _burn(seconds: float) -> None:
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        hashlib.sha256(_BLOCK)
