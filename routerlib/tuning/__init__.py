"""A history and settings to a Replay, a comparison or a Tuning."""
