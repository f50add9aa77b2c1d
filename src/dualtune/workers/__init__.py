"""Processes and clusters that run a job, stop it, and say what became of it."""
