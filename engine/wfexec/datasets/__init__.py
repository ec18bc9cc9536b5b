"""Arrivals and samples for the simulator, from CSV files as spreadsheets save them."""
