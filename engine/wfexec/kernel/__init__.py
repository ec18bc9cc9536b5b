"""The kernel, which alone gives rules their meaning. It takes timed inputs, and gives events and effects.

It has no clock, files or threads, so runs, replay, simulation and the soundness check all use it.

- `kernel.py` is its face to a run, and `simulation_loop.py` to a simulation.
- `core` is the life of a plain task. Start there, with the package's own description.
- `features` holds all that only some tasks use, such as repairs, `for each` and transactions.
- `state` holds all that changes in a run, and `snapshot.py` writes that down.
- `compile` and `expressions` turn a checked program into the tables and closures of `compiled.py`.
- `recording` decides where events go: to a journal, or into statistics.
- `specialiser` makes quick copies of the core's functions for the busy tasks of a simulation.
"""
