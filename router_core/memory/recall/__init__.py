"""Decides which facts a message is about. Saying nothing is better than quoting a wrong one."""
