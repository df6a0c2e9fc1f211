"""Where a study's runs are played: in local processes, or on a Dask cluster."""
