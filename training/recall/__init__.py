"""The recall of facts: `make recall-model`."""
