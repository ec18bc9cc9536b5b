"""Starts simulations and keeps what they find. Like a run, that is an overlay on the document. No widgets."""
