"""Reading a plugin's code without running it."""
