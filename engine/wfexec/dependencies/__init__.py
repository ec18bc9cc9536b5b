"""Finds out what an attempt's result depends on, and what the attempt has changed.

Start with `tracker.py`, which follows one attempt and fills its `DependencySet`. The other modules are in groups:

- `shell_*.py`, `known_programs.py` and `named_in_source.py` read scripts and programs without running them. Start with
  `shell_script.py`. What they do not understand must become a wildcard or a call of `ShellState.give_up`.
- `python_code.py`, `python_literals.py` and `module_state.py` read the source of a Python task.
- `python_observer.py`, `python_step.py`, `cached_reads.py` and `child_*` observe Python code while it runs.
- `changes.py` and `sql_*.py` describe a change to a database or a service.
- `digests.py` and `variables.py` hash files and environment variables, so that a later run can compare them.
"""
