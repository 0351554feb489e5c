"""Checks on an answer. Nothing in an answer is ever run."""
