"""Reads what has happened in a run from its store, in any process, while the run goes on or afterwards.

Start with `run.py`, whose `Run` is the public handle. `reports.py` defines the values that it returns, and
`provenance.py` traces where each result came from. `provenance_export.py` writes that as PROV-JSON, XES or CSV.
"""
