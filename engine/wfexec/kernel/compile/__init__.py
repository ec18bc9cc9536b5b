"""Turns a checked program into the tables and closures of `compiled.py`. Start with `programs.py`."""
