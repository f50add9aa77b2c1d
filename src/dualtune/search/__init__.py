"""Costs in, next run out. Nothing here runs anything, and lower costs are better."""
