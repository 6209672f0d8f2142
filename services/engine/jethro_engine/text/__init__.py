"""From a caller's text to the model's tokens and back, with guards against lost text."""
