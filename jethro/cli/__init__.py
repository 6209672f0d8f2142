"""The `jethro` command, and the options and error handling that every command shares."""
