"""Checks that workflows are sound, by exploring all that they can do with the kernel itself.

Start at `verdicts.py`. `abstraction.py` strips a program of its data, and `exploration.py` searches its states through
the moves of `moves.py`. The words for a deadlock are those of a stuck run, from `kernel/features/stuck_messages.py`.
docs/guides/soundness.md describes the method.
"""
