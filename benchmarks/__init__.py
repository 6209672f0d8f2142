"""Measurements of speed and quality. docs/benchmarks.md has their figures."""
