"""Strelka's front ends and set-up. Nothing here is a public Python API."""
