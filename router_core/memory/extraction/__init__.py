"""Finds lasting facts in what people say, in the background."""
