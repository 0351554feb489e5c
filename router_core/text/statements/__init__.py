"""Decides whether two statements contradict each other. Pure, and by words alone.

They do when they give different values (`values`, `comparison`) for one subject (`subjects`).
`answers` compares a fact with a model's answer, and `results` with a program's output.
"""
