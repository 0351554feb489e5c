"""Decides whether two statements contradict each other. Pure, and by words alone.

They do when they give different values (`values`, `comparison`) for one subject (`subjects`).
Memory asks this of two facts, the verifier of a fact and an answer, and the tools of a fact and a
program's output.
"""
