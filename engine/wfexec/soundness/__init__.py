"""Explores all that a workflow can do, with the kernel itself. docs/soundness.md has the method."""
