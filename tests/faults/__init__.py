"""Runs jobs through real parsers and balancers, on stand-ins for Moses, while things go wrong."""
