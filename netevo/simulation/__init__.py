"""Driving a run: its start, its target, its observers and its record."""
