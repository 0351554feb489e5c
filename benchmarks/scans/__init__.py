"""Checks that scans of text take linear time, and that no message holds the event loop."""
