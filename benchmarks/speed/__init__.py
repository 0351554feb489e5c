"""Strelka's speed beside the usual bot's: `make bench`."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `strelka` does
