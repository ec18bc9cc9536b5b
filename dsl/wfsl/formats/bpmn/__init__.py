"""Imports and exports BPMN 2.0. Both directions go through the graph of `model.py`.

For the import, start at `importing.py`. It runs `reading`, `pruning`, `messages`, `expanding` and `gateways`, and then
writes text with `import_workflows`, which names the tasks and writes the rules, `import_tasks` and `positions`.

For the export, start at `exporting.py`. It runs `idioms`, `export_tasks`, `exits` and `sequence_flows`, and then
`drawing` and `writing`.
"""
