"""The tuner: measures the engines of one node type, and gives their levels."""
