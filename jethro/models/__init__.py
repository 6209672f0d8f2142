"""Which model a pair gets, and how it comes to be on disk. `store.ModelStore` is the way in."""
