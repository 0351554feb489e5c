"""The one search by words and by vectors, for facts, past messages and documents."""
