"""Reuses the results of earlier runs in place of running tasks, as `--reuse` asks. docs/guides/reuse.md has the rules.

Start with `reuser.py`, which decides on each launch and each question. `search.py` finds an earlier result with the
same fingerprint among those that `results.py` has read from the journals. `attempts.py` checks that the result
still holds, by the rules for files and code in `validity.py` and for side effects in `change_rules.py`. `answers.py`
does so for a person's answer. `playback.py` reports the result to the kernel, with the files that `output_links.py`
has given to this run.
"""
