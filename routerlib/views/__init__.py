"""Numbers to sentences, plots, widgets and the report."""
