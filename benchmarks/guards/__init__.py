"""Benchmarks of the engine's guards."""
