"""Where runs are kept: their journals in a database, and their attempts' files in folders beside it."""
