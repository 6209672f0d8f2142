"""The ways in. Each is a thin shell that turns its protocol into jobs."""
