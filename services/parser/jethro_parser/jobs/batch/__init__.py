"""Batches: many texts in one request, each a document of its own, with a result or a failure of its own."""
