"""The Python API, over the C library."""
