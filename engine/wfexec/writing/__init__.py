"""Writes into the user's folders without replacing anything that a workflow reads or that a person has changed.

Start with `guard.py`, through which every command writes. `out_folder.py` makes an `--out` folder hold one run's
results, under the paths that `result_names.py` chooses, and with the indexes that `index_files.py` finds.
`live_delivery.py` calls it while the run goes on.
"""
