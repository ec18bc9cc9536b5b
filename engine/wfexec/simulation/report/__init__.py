"""A simulation as one HTML page. The modules work out numbers and places, and only the templates write markup."""
