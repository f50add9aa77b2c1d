"""Results on disk, in one SQLite file."""
