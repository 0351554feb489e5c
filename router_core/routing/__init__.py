"""Which role answers a message, and when a stronger one takes over."""
