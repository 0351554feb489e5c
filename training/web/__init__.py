"""Trains the gate for links and search."""
