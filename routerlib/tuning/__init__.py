"""Turns and settings to numbers."""
