"""The tools that a model may call: their definitions, choice, approval and limits."""
