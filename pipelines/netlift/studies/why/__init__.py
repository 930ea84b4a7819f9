"""Explaining the gap between two levels: its metrics, where it arises, and what a success costs."""
