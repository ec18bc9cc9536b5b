"""The places where work can run: which there are, their tests, and the panel that lists them."""
