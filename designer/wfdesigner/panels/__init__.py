"""The panels beside the canvas, and the form that asks for a run's inputs."""
