"""The classifiers that serve the profile: `make recall-model`."""
