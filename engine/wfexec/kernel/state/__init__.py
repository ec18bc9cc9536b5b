"""All that changes during a run. It is plain data, so that a snapshot can hold it.

`kernel_state.py`, `instances.py`, `activations.py`, `resources.py` and `tokens.py` are the core's. Each of the other
modules holds the state of one feature. Its fields of an activation have defaults on the class, so an activation that
never uses the feature never has them.
"""
