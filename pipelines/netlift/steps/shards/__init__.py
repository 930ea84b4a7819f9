"""Spreading a step over a scheduler's workers."""
