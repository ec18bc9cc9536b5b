"""BPMN 2.0, in both directions. `model` stands in the middle.

In: `reading`, `pruning`, `messages`, `expanding`, `wiring`, then `tasks`, `rules` and `positions`, led by `importing`.
Out: `idioms`, `activities`, `exits`, `lowering`, `drawing` and `writing`, led by `exporting`.
"""
