"""Files: networks, event logs and lists of degrees, read and written."""
