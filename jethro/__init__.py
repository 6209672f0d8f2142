"""Jethro: a self-hosted machine-translation service."""
