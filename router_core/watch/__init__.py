"""Alerts that others send, and the checks behind watches. Nothing here calls a model."""
