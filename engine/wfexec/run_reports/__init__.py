"""Presents whole runs to people: one run as an HTML page, and two runs as a list of their differences.

Start at `run_facts.py`, which reads from the journal what both `page.py` and `differences.py` show.
"""
