"""What only some tasks use. The core reaches it through `table.py`, and each keeps its state in `kernel/state`."""
