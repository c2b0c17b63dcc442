"""Solving the dual for a fixed feature layer."""
