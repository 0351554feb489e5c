"""The owner's settings: what they are, and where they are read from."""

from router_core.settings.model import Settings
from router_core.settings.roles import RoleConfig
from router_core.settings.sources import load_settings, save_setup

__all__ = ["RoleConfig", "Settings", "load_settings", "save_setup"]
