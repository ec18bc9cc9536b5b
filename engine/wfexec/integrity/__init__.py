"""Makes sure that a run uses one version of each file and of its code, and that its outputs stay as they were made.

Start with `guard.py`, which sits between the kernel and the sites. The other modules are in groups:

- `ledger.py` records the versions, which `file_versions.py` and `table_versions.py` take from each report. `tables.py`
  says what the version of a table is, and `premises.py` covers absent files and environment variables.
- `conflict_finder.py` finds the work that would mix two versions, and `conflicts.py` words the errors.
  `planned_uses.py` tells what a launch is going to use, and `later_work.py` which launches may follow it.
- `copies.py` copies files into the store, and `shown_files.py` looks after those that a person has seen.
- `scratch_files.py` keeps parallel copies from reading each other's data, and `shared_folders.py` does so for runs.
"""
