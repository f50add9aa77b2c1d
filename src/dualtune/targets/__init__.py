"""Configuration and instance in, cost out."""
