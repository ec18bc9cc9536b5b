"""Plots of a run's numeric outputs against their iterations."""
