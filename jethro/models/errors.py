"""Failures to find, download or keep a model."""

import click


class StoreError(click.ClickException):
    """Its message says what to do. A command that lets it through prints that as one line."""


class UnreachableError(StoreError):
    """A server gave no usable answer, so the same request may succeed later."""
