"""The fuzzer's targets. Each module is a group, whose `targets()` gives them."""

from importlib import import_module

GROUPS = ("formats", "spans", "glossaries", "xmlrpc", "models")


def targets_of(group):
    return {target.name: target for target in import_module(f"{__name__}.{group}").targets()}
