"""The temperature at which a square metre of plate loses, by convection and radiation, all that it is given."""

import os
import random

import wfexec

AIR = 293.15  # K
CONVECTION = 10.0  # W/m²K
RADIATION = 0.9 * 5.670374419e-8  # W/m²K⁴
HOTTEST = 1e5  # K; past this the iteration has run away
ROUNDS, CHECKPOINT_EVERY = 400, 100


def surplus(kelvin: float, power: float) -> float:
    return power - CONVECTION * (kelvin - AIR) - RADIATION * (kelvin**4 - AIR**4)


def iterate(power: float, relaxation: float, crash_rate: float) -> dict[str, float]:
    """Quick, but it diverges unless `relaxation` is small enough. It goes on from its checkpoint, if it has one."""
    checkpoint = wfexec.this_task().folder / f"{relaxation}.chk"
    done, kelvin = map(float, checkpoint.read_text().split()) if checkpoint.exists() else (0, AIR)
    crashes = random.random() < crash_rate
    for number in range(int(done) + 1, ROUNDS + 1):
        kelvin = max(-HOTTEST, min(HOTTEST, kelvin + relaxation * surplus(kelvin, power) / CONVECTION))
        if number % CHECKPOINT_EVERY == 0:
            checkpoint.write_text(f"{number} {kelvin}")
            if crashes:
                os._exit(1)  # as a native library might
    return {"kelvin": kelvin, "residual": abs(surplus(kelvin, power))}


def bisect(power: float) -> dict[str, float]:
    """Sure, since the surplus only falls as the plate warms."""
    low, high = 0.0, HOTTEST
    while high - low > 1e-9:
        middle = (low + high) / 2
        low, high = (middle, high) if surplus(middle, power) > 0 else (low, middle)
    return {"kelvin": low, "residual": abs(surplus(low, power))}
