"""Plumbing that knows nothing of networks: limits on memory, progress bars and reports."""
