"""Plans without running."""
