"""One sentence out to an engine and back: splitting, placeholders, checks and inline tags."""
