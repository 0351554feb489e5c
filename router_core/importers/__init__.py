"""Reads the files that people bring. A file is taken whole or not at all, and never changed."""
