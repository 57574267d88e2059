"""Long work: progress reports, and tasks on threads or a Dask cluster."""
