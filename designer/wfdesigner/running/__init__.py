"""Starts runs and follows them. A run is an overlay, never part of the document. No widgets."""
