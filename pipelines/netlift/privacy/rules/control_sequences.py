"""Removing terminal control sequences, which hide a secret from the rules by splitting or touching it."""

import re

from netlift.privacy.rules.credentials import VENDOR_KEY

# In JSON text, a control character is escaped, once or more.
_ESC = r"(?:\x1b|\\{1,8}u001[bB])"
_SEQUENCES = re.compile(
    # This only passes quickly over printable ASCII, other than a backslash.
    r"(?=[^ -\[\]-~]|.\x08)"
    rf"(?:(?:{_ESC}\[|\x9b)[0-?]{{0,64}}[ -/]?[@-Z^-~]"
    rf"|{_ESC}[\]P_^](?:(?!{_ESC}|\\u0007)[^\x07\n]){{0,2000}}(?:\x07|\\+u0007|\x1b\\|{_ESC}\\\\)"
    rf"|{_ESC}(?:[()*+][0-~]|[=>78DEMc])?"
    r"|[^\n\x08]?\x08|\\{1,8}u000[7efEF]|[\x01-\x07\x0e-\x1a\x7f\xad\u200b\u2060\ufeff])+"
)
# Found wherever `_SEQUENCES` matches, in both regex engines.
HINT = r"[\x01-\x08\x0e-\x1b\x7f\x9b\xad\u200b\u2060\ufeff]|\\u00(?:1[bB]|0[7efEF])"
_hint = re.compile(HINT)
_key = re.compile(VENDOR_KEY, re.ASCII)


def strip_controls(text: str) -> str:
    if not _hint.search(text):
        return text
    pieces = _SEQUENCES.split(text)
    plain, kept, end = "".join(pieces), [], 0
    for piece in pieces:
        # A key is known only at the start of a word, so it must not be joined to the word before it.
        if piece and end and plain[end - 1].isalnum() and _key.match(plain, end, end + 200):
            kept.append(" ")
        kept.append(piece)
        end += len(piece)
    return "".join(kept)
