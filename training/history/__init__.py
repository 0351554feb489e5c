"""The ranking of past messages: `make recall-model`."""
