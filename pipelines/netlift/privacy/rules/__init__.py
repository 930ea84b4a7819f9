"""What counts as a secret or a personal detail."""

from netlift.privacy.rules import accounts, control_sequences, credentials, personal
from netlift.privacy.rules.rule import Rule

__all__ = ["RULES", "SCREENS", "VERSION", "Rule"]

# Raise it when a rule changes, here or in `privacy.people`, so that every file is read again.
VERSION = 2

# In the order that they are applied.
RULES = (*credentials.RULES, *accounts.NUMBER_RULES, *personal.RULES, *accounts.LOGIN_RULES)


def _screen(rules: tuple[Rule, ...]) -> dict[str, str]:
    hints = dict.fromkeys(
        (control_sequences.HINT, *(each.sought for each in rules if not each.is_searched_alone))
    )
    return dict.fromkeys(hints, "|".join(f"(?:{hint})" for hint in hints))


# By hint: a pattern that finds it and many others in one pass, or the control sequences that could hide it.
# One for all the rules would outgrow the regex engine's cache of states, and be a hundred times slower.
SCREENS = _screen(credentials.RULES) | _screen(RULES[len(credentials.RULES) :])
