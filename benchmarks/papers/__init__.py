"""Reproduces the experiments of the two published methods: `python -m benchmarks.papers`."""
