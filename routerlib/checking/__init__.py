"""What really happened in the logs, and whether a change worked."""
