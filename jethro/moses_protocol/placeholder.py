"""How a placeholder is spelt for the built-in engine: a stem and a number, as in `X1`.

The parser hides behind one what must not change, and the engine what its model cannot spell. The engine makes sure
that each comes back, whoever wrote it.
"""

PLACEHOLDER_STEM = "X"  # models copy it reliably
