"""The experiments on scheduling, by what they run on."""
