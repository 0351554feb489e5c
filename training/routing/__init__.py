"""The router's classifier: `make model`."""
