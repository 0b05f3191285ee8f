"""The command line: one module a command, each of which parses, calls and prints."""

from vocable.cli.dispatch import main

__all__ = ["main"]
