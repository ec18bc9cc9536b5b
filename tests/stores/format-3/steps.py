import time
from pathlib import Path

HERE = Path(__file__).parent


def numbers(n):
    yield from range(1, n + 1)


class Total:
    def __init__(self):
        self.total = 0

    def __call__(self, x, held_by):
        while x == 4 and not (HERE / held_by).exists():
            time.sleep(0.02)
        self.total += x
        return self.total
