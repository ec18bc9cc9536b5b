"""The widgets that show a simulation: the Results tab, and the banner above the canvas."""
