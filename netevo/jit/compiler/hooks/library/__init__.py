"""Python's containers and built-in functions, as Python that is compiled into hooks.

None of it ever runs as it stands. It is compiled by the same rules as a plugin's code, so its
comparisons and arithmetic are Python's too.
"""
