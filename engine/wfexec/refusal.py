"""How the engine says no."""


class Refusal(Exception):
    """A request cannot be carried out. The message names the cause."""
