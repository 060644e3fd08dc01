"""Measurements against other tools. Run each with `python -m benchmarks.NAME --help`."""
