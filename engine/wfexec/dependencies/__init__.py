"""Finds out what an attempt's result depends on, and what the attempt has changed.

Start with `tracker.py`, which follows one attempt. It learns what a script can reach from `shell_script.py`, and what
a Python function does from `python_observer.py`. `digests.py` tells whether any of that is still the same.
"""
