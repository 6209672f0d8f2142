"""The parser: cuts a document into sentences and rebuilds it from their translations."""
