"""The choice of tools: `make tool-model`."""
