"""Decides which facts a message is about. A needless fact costs less than a missing one."""
