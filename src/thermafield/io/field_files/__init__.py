"""Files that hold a temperature field: NetCDF, Zarr, VTK and CSV. Each is written block by block."""
