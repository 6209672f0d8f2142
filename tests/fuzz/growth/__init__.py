"""The search for time or memory that grows faster than the input, in patterns and in whole documents."""
