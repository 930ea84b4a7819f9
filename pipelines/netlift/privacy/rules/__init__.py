"""What counts as a secret or a personal detail."""

from netlift.privacy.rules import credentials, personal
from netlift.privacy.rules.rule import Rule

__all__ = ["RULES", "VERSION", "Rule"]

# Raise it when a rule changes, so that every file is read again.
VERSION = 1

# In the order that they are applied.
RULES = (*credentials.RULES, *personal.RULES)
