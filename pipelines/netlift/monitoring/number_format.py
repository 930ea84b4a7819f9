"""Formatting numbers for the sentences of verdicts and alerts."""


def amount(value: float, is_rate: bool, *, signed: bool = True) -> str:
    sign = "+" if signed else ""
    return f"{100 * value:{sign}.1f} points" if is_rate else f"{value:{sign},.4g}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
