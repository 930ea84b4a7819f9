"""Labelling: users' feedback, the category of a task, and facts about shell commands."""
