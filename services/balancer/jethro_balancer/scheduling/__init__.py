"""Which sentence runs next, and on which engine. Nothing here does I/O."""
