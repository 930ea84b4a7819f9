"""Turns the bytes of a log into sessions, with a reader chosen by content."""

from collections.abc import Iterator
from typing import BinaryIO

from netlift.config.sources import Source
from netlift.readers import plugins
from netlift.readers.decoding import mapping
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.nesting import TOO_DEEP
from netlift.readers.formats import atif, gemini_cli, langfuse, messages, mini_swe_agent
from netlift.readers.formats.claude_code import reader as claude_code
from netlift.readers.formats.codex import reader as codex
from netlift.readers.formats.native import reader as native
from netlift.readers.formats.otlp import reader as otlp
from netlift.records import Account, Session

__all__ = ["FORMATS", "VERSION", "Format", "Log", "read"]

# Raised whenever a reader makes something else of the same bytes, so that files are landed again.
_OWN_VERSION = 4
# A new or changed plugin may claim files that were read before.
VERSION = " ".join((str(_OWN_VERSION), *plugins.versions()))

# The first format to claim a record reads the whole file, so the loosest claims come last.
FORMATS: tuple[Format, ...] = (
    claude_code.FORMAT,
    codex.FORMAT,
    gemini_cli.FORMAT,
    gemini_cli.RESPELLED,
    atif.FORMAT,
    mini_swe_agent.FORMAT,
    otlp.FORMAT,
    langfuse.FORMAT,
    native.SESSIONS,
    native.BARE_TURNS,
    messages.LISTS,
    messages.BARE_MESSAGES,
)


def read(stream: BinaryIO, name: str, source: Source, account: Account) -> Iterator[Session]:
    """Yields the session fragments in a decompressed stream, and fills in `account` on the way.

    No content raises: a bad record becomes a reject. Errors of the stream itself pass through.
    """
    log = Log(stream, name, source, account)
    if chosen := log.choose((*messages.mapped(source), *plugins.installed(), *FORMATS)):
        account.source_format = chosen.name
        plain = mapping.is_plain(source)
        try:
            for session in chosen.read(log):
                yield session if plain else mapping.with_constants(session, source)
        except RecursionError:
            # A record within the limit can still be too deep for a caller whose stack is nearly full.
            log.reject(None, TOO_DEEP)
