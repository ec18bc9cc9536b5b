"""Text to a lossless tree, and back."""
