"""Fuzzing, and the search for work that grows faster than its input. See docs/contributing.md."""
