"""Trainers for the shipped models, and their corpora. None of it is in the wheel."""
