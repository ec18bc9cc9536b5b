"""Predicts what Run with Reuse would run, for the canvas to shade the stale cards. Start with `forecaster.py`."""
