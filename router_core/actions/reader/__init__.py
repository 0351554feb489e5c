"""The reader: what the loaded model is asked about a message, and how its reply is checked."""
