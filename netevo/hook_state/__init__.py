"""What hooks keep in Python objects: found, put back before each run, and carried by a resume."""
