"""Strelka's core: routing, memory and the turn, with no front end.

The public surface is the `strelka` command and its settings. Only `__version__` is public here.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
