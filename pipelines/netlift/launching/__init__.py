"""Starting a coding agent on a model drawn at random, and recording the draw."""
