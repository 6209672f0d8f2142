"""The files of `jethro translate`: which are read, what their translations are called, and running their jobs."""
