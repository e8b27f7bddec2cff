"""Measuring: the order of the runs, each run, and its record."""
