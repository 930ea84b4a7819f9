"""Escapes names from logs for terminals, Markdown and spreadsheets. HTML is escaped by Jinja."""

import html
import re

# Control characters drive terminals and break rows, and direction overrides reorder the numbers beside them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"[\\`*_\[\]|~$#!]|:(?=//|\w+:)|(?<=www)\.", re.IGNORECASE)
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")


def printable(text: str) -> str:
    """One line, with each control character spelled out."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def markdown(text: str) -> str:
    """No markup, link or table cell can start, and a zero-width space keeps `@name` from paging anyone."""
    escaped = _MARKUP.sub(r"\\\g<0>", html.escape(printable(text), quote=False))
    return escaped.replace("@", "@&#8203;")


def spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a cell from being read as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text
