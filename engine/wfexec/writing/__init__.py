"""Writes into the user's folders without replacing anything that a workflow reads or that a person has changed."""
