"""Looking into a plugin's code, and into the objects that it can get at, without running it."""
