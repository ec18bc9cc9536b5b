"""Taking over the results of earlier runs."""
