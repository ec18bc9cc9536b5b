"""A Dask `distributed` cluster. Each of its workers carries attempts out in worker processes like the local ones."""
