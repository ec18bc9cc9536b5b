"""The text itself, beside the canvas."""
