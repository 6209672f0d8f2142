"""The `jethro` command."""
