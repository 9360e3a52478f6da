"""The `vjax` command."""

from vjax.cli._main import main

__all__ = ["main"]
