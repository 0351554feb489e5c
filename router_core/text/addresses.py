"""Patterns for an IPv4 address. Neither checks what stands around it."""

IPV4 = r"\d{1,3}(?:\.\d{1,3}){3}"
# Also matches a version such as 10.0.19045.1. Two classifiers are trained on it, so it cannot be
# narrowed without retraining them.
LOOSE_IPV4 = r"\d+(?:\.\d+){3}"
