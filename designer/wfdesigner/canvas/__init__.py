"""Paints a sheet, and lets the user move about it."""
