"""The model families: how each one's files describe a network and a vocabulary."""
