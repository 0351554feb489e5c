"""Trains the gate before the reader."""
