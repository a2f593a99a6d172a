"""Prompt tables and agent logs to a History: turns, requests and the bill."""
