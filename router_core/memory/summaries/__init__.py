"""Summaries of old turns: a coordinate for each block, and a meta-coordinate of those."""
