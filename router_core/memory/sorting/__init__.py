"""Decides what each fact is about: a thing, or a part of the person's profile."""
