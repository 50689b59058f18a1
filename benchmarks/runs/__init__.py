"""Benchmarks of background runs."""
