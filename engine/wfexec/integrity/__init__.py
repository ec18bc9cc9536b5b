"""Keeps one run to one version of each file and of its code, and its outputs as they were made.

Start with `guard.py`, which stands between the kernel and the sites. `ledger.py` holds what it knows.
"""
