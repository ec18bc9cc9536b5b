"""The open file and the place in it that is on show. No widgets."""
