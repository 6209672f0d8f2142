"""The options of every command, as dataclasses. Each option is also a `JETHRO_*` variable."""
