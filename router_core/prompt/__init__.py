"""The prompt's layout and its token budget. Pure."""
