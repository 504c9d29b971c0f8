"""Many sites, and long fields, on Dask."""
