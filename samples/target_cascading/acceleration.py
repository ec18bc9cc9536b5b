"""Anderson acceleration: from the last few rounds, estimates the targets at which the gaps would vanish."""

import numpy as np
from problems import History

REMEMBERED_ROUNDS = 6
DAMPING = 1e-3  # keeps the estimate near the plain step when the rounds say little
SETBACK = 2  # an estimate that multiplies the gaps by this is given up


def next_targets(history: History) -> tuple[list[float], History]:
    """Also gives the rounds that are worth remembering."""
    gap_sizes = [np.linalg.norm(gaps) for _, gaps in history]
    if len(history) > 2 and gap_sizes[-1] > SETBACK * gap_sizes[-2]:
        history = [history[-2]]
    history = history[-REMEMBERED_ROUNDS:]
    targets, gaps = np.array(history).swapaxes(0, 1)
    plain_steps = targets + gaps
    if len(history) == 1 or not gaps[-1].any():
        return plain_steps[-1].tolist(), history
    changes = np.diff(gaps, axis=0)
    damping = DAMPING * (gaps[-1] @ gaps[-1]) * np.eye(len(changes))
    mix = np.linalg.lstsq(changes @ changes.T + damping, changes @ gaps[-1], rcond=None)[0]
    return (plain_steps[-1] - mix @ np.diff(plain_steps, axis=0)).tolist(), history
