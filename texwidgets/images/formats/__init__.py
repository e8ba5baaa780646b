"""One reader for each family of file formats. Each takes an open binary file and returns a DataArray."""
