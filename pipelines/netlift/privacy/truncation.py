"""Keeping the head and tail of long text, without exposing a secret that straddles the cut.

Redacting whole outputs would cost most of landing's time, so text is cut twice: `clip` keeps a margin
beyond each bound, and `trim` drops that margin after redaction, with whatever half secret is in it.
"""

import string
from typing import NamedTuple

import polars as pl


class Bound(NamedTuple):
    head: int
    tail: int


HUMAN_TEXT = Bound(2500, 1500)
AGENT_TEXT = Bound(200, 800)
COMMAND = Bound(1500, 500)
ARGUMENTS = Bound(300, 100)
SHELL_OUTPUT = Bound(500, 1200)
TOOL_OUTPUT = Bound(300, 100)

_MARGIN = 100
_CUT = "\n\x1f\n"
_WORD = string.ascii_letters + string.digits + "+/=_-.@%"


def clip(text: str | None, bound: Bound) -> str | None:
    head, tail = bound.head + _MARGIN, bound.tail + _MARGIN
    if text is None or len(text) <= head + tail:
        return text
    # A token can be longer than the margin, so no word is kept in part.
    return text[:head].rstrip(_WORD) + _CUT + text[-tail:].lstrip(_WORD)


def trim(redacted: pl.Series) -> pl.Series:
    rows = redacted.str.contains(_CUT, literal=True).arg_true()
    head, tail = redacted.gather(rows).str.splitn(_CUT, 2).struct.unnest()
    return redacted.clone().scatter(rows, head.str.head(-_MARGIN) + "\n[…]\n" + tail.str.slice(_MARGIN))
