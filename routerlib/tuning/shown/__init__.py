"""The results of tuning in words, tables and pictures."""
