"""Decides whether two statements contradict each other. Pure, and by words alone.

They do when they give different values (`values`, `comparison`) for one subject (`subjects`).
`facts` compares a fact with another fact, `answers` with a model's answer, and `results` with a
program's output. `facts` matches words most strictly, since its mistake can overwrite a fact.
"""
