"""Message catalogues: the files in which programs keep their strings, each under a key.

They have nothing to do with the catalogue of models, which is `jethro.models.catalog`.
"""
