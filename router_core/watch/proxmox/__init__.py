"""Reads the state of a Proxmox VE server or cluster. Nothing here can change it."""

from router_core.watch.proxmox.certificate import presented_fingerprint
from router_core.watch.proxmox.checks import troubles

__all__ = ["presented_fingerprint", "troubles"]
