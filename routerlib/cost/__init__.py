"""What logged work costs on a given model, with its cache."""
