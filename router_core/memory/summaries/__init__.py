"""Coordinates and the meta-coordinate: what is left in a prompt of the turns that left it."""
