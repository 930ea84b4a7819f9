"""Values that no real session has. They would overflow in the estimates, and so stop every later run."""

from netlift.records import MIN_PROPENSITY, Assignment, Session

# Its square, summed over any number of sessions, is still finite.
_MAX_FEATURE = 1e100
_MAX_AMOUNT = 1e12
_AMOUNTS = ("cost_usd", "input_tokens", "output_tokens", "turn_total", "tool_call_total", "shell_call_total")


def find_impossible_value(session: Session) -> str | None:
    """The reason to reject a session, whichever reader made it. It quotes no value."""
    if not all(map(_could_be_drawn, session.assignments)):
        return (
            f"the assigned arm's propensity, or its share of the split, is not from {MIN_PROPENSITY:g} to 1"
        )
    for name in _AMOUNTS:
        if not 0 <= (getattr(session, name) or 0) <= _MAX_AMOUNT:
            return f"{name} is not from 0 to {_MAX_AMOUNT:g}"
    if any(
        not isinstance(value, str) and not abs(value) <= _MAX_FEATURE for value in session.features.values()
    ):
        return f"a feature is not a number within ±{_MAX_FEATURE:g}"
    return None


def _could_be_drawn(assignment: Assignment) -> bool:
    if assignment.propensity is not None:
        return MIN_PROPENSITY <= assignment.propensity <= 1
    split = assignment.split or {}
    # An arm with no share at all was forced, which is possible.
    return not 0 < split.get(assignment.arm, 0) < MIN_PROPENSITY * sum(split.values())
