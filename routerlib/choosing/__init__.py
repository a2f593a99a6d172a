"""Which models and thinking levels to run: every option at measured use, and one recommendation for each family."""
