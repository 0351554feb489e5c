"""Finds the recalled facts that a tool's result contradicts. Pure, and silent when in doubt."""

from router_core.tools.discrepancies.compare import Discrepancy, discrepancies, repeats_old_value

__all__ = ["Discrepancy", "discrepancies", "repeats_old_value"]
