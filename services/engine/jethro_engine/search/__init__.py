"""Beam search with recombination, and the threads that run it in batches."""
