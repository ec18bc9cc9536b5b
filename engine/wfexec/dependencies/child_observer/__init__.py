"""The folder that goes on the `PYTHONPATH` of programs that steps start. Nothing else may lie in it."""
