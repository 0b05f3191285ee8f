"""A map over a corpus's blocks, on local cores or a Dask cluster."""
