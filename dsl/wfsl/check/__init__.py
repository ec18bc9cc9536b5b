"""Finds the problems in a program without running any of it."""
