"""Plans in the window: inside a composed task, and as suggested steps."""
