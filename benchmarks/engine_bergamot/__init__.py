"""The built-in engine against `bergamot`, on the models of Mozilla."""
