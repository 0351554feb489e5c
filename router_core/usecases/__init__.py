"""What a person can have done outside a turn."""
