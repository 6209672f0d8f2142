"""The Python clients of ParserService."""
