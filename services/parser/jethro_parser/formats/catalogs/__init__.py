"""Catalogues: the files in which programs keep their strings, each under a key."""
