"""Measurements of speed and quality. The README lists the pages that have their figures."""
