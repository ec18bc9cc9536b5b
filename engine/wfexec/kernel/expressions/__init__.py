"""The meaning of expressions. Start with `compiler.py`, which turns each into a closure."""
