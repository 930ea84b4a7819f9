"""A run's record, lock, history and recovery."""
