"""Measurements, each run from the project's folder with `python -m benchmarks.NAME`."""
