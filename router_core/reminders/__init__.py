"""Reads "напомни завтра в 9…" and works out when that is. Nothing here stores or sends."""
