"""Plumbing of the process: logs, the instance lock, temporary files, the clock and the GPU."""
