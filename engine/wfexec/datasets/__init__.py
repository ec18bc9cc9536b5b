"""Arrivals and samples for the simulator, from workbooks and from CSV files as spreadsheets save them."""
