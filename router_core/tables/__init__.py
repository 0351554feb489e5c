"""Answers from a CSV file or a workbook: a model writes a query, and SQLite computes it."""
