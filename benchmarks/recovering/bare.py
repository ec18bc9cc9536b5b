"""The pipeline on threads and queues, with nothing recorded. Usage: bare.py COUNT PAUSE"""

import json
import sys
from queue import Queue
from threading import Thread

from steps import Stage, numbers


def main(count: int, pause: float) -> None:
    queues: list[Queue[int]] = [Queue() for _ in range(5)]

    def serve(number: int) -> None:
        stage = Stage()
        for _ in range(count):
            queues[number + 1].put(stage(queues[number].get(), number, pause))

    for number in range(4):
        Thread(target=serve, args=(number,)).start()
    for x in numbers(count):
        queues[0].put(x)
    print(json.dumps({"result": [queues[-1].get() for _ in range(count)][-1]}))


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
