"""From a model's name to weights in memory: download, conversion and the cache."""
