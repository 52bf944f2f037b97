"""Where independent pieces of work run: in local processes, or on a Dask cluster."""
