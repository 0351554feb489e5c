"""The classifier of lasting facts: `make recall-model`."""
