"""The built-in engine: neural decoding with recombination, behind the protocol of Moses."""
