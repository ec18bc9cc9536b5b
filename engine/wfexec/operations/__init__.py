"""What an attempt does, wherever it runs: it takes a `Launch`, and gives outputs or a fault."""
