"""Files that a person can ask about: reading them, keeping them, and quoting from them."""
