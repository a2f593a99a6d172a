"""Plots. Each function takes numbers and returns a `Plot`; none shows a prompt."""
