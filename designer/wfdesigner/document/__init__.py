"""The open text with its history, the place in it that is on show, and its file. No widgets."""
