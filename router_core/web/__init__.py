"""Reads links and searches the web. `engine/browsing.py` decides when, and asks for leave."""
