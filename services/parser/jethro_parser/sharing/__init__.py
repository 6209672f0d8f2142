"""How callers share one parser's time and memory. It knows nothing of documents or protocols."""
