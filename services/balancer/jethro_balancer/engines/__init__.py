"""The engines behind the scheduler: their connections, their probes and their protocol."""
