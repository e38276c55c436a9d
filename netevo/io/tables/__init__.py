"""From a text file, array or data frame to rows of edges: fields, then columns, then values."""
