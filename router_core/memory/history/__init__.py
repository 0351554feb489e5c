"""Searches past conversations, by words, meaning, dates and speakers."""
