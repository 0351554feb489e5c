"""Calls a function in a process of its own, with limits on time and memory.

Unlike a thread, a process can be stopped at once, gives its memory back, and takes only itself
down when a library crashes on a bad file.
"""
