"""Soundness in the window: the search in the background, and its traces on the canvas."""
