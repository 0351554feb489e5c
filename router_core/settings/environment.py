"""The environment for a helper program of ours."""

import os


def without_settings() -> dict[str, str]:
    """This process's variables, less those that may hold a token."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("STRELKA_", "TELEGRAM_"))
    }
