"""Finds the cheapest way to wire and place top-level tasks. docs/composition.md says why it is the cheapest."""
