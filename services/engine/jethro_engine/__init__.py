"""The built-in engine: neural decoding with recombination, behind the protocol of Moses."""

import os

# The engine has its own threads. NumPy would start one more for every core of the host, whatever the CPU
# quota, and it reads this only when it is first imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
