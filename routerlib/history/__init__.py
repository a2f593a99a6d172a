"""Prompt tables and agent logs to turns."""
