"""A fan-out on bare `distributed`. Usage: dask_peer.py ADDRESS COUNT SECONDS"""

import sys
import time

from distributed import Client


def step(i: int, seconds: float) -> None:
    if seconds:
        time.sleep(seconds)


if __name__ == "__main__":
    with Client(sys.argv[1]) as client:
        print(len(client.gather(client.map(step, range(int(sys.argv[2])), seconds=float(sys.argv[3]), pure=False))))
