"""Failures to find, download or keep a model."""

import click


class StoreError(click.ClickException):
    """A model cannot be listed, fetched or removed. A command prints the message, which says what to do."""


class UnreachableError(StoreError):
    """A server gave no usable answer, so the same request may succeed later."""
