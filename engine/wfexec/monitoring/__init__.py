"""What anyone may learn of a run, from any process, while it goes on or afterwards."""
