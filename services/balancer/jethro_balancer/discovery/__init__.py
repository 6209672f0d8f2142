"""Learns of engines, levels and peers from the Kubernetes API."""
