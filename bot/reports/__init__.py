"""Puts the core's results into words: turns, calls to tools, health and incidents."""
