"""Carries out attempts, on any site. An attempt takes a `Launch`, and gives outputs or a fault.

Start with `executor.py`, which picks the module for the kind of operation: `python.py`, `programs.py`, `sql.py` or
`http.py`. `tracked_attempt.py` records what each attempt uses and makes. `interpreter_*.py` call a function in
the user's own Python.

`python_source.py`, `python_steps.py`,
`signatures.py` and `stubs.py` run nothing: they read Python source for the checker and the designer.
"""
