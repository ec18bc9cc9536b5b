"""Runs the kernel in virtual time, and says what can be concluded."""
