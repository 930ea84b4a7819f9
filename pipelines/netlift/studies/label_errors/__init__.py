"""Allowing for the classifier's errors: from reviews where there are enough, and otherwise from lengths."""
