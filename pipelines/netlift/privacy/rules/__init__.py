"""What counts as a secret or a personal detail."""

from netlift.privacy.rules import accounts, credentials, personal
from netlift.privacy.rules.rule import Rule

__all__ = ["RULES", "VERSION", "Rule"]

# Raise it when a rule changes, here or in `privacy.people`, so that every file is read again.
VERSION = 2

# In the order that they are applied.
RULES = (*credentials.RULES, *accounts.NUMBER_RULES, *personal.RULES, *accounts.LOGIN_RULES)
