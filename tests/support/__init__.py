"""What tests and benchmarks share: launchers, the stand-in for Moses, and the simulation."""
