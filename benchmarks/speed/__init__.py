"""Strelka's speed beside the usual bot's: `make bench`."""
