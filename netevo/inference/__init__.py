"""From data to model: fits of growth processes to a history, and of tails to degrees."""
