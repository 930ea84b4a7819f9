"""The words for true and false, and for a task's outcome."""

_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}
_OUTCOMES = {
    **_BOOLEANS,
    **dict.fromkeys(("success", "succeeded", "pass", "passed", "resolved", "solved", "ok", "correct"), True),
    **dict.fromkeys(("failure", "fail", "failed", "unresolved", "unsolved", "error", "incorrect"), False),
    # German and French spreadsheets translate TRUE and FALSE.
    **dict.fromkeys(("wahr", "vrai"), True),
    **dict.fromkeys(("falsch", "faux"), False),
}


def parse_boolean(value: object) -> bool | None:
    """True or false in any usual spelling. None for any other value."""
    return _BOOLEANS.get(str(value).strip().lower())


def parse_consent(value: object) -> bool:
    """Anything but a clear yes is a refusal."""
    return parse_boolean(value) is True


def parse_outcome(value: object) -> bool | None:
    """Whether a task succeeded, from a boolean or a word such as `passed`. None for any other value."""
    return _OUTCOMES.get(str(value).strip().lower())
