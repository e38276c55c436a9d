"""From data to model: fits of growth processes to a network's history."""
