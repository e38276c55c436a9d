"""Figures. Each ``draw_*`` function takes an optional matplotlib Axes and returns the one used."""
