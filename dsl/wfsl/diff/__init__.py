"""Compares two versions of a file by what they mean, so that layout, spacing and comments do not count.

Start with `comparison.py`, which lists the differences. `picture.py` draws them on one diagram. The version that
Git has is read by `wfexec/git_versions.py`.
"""
