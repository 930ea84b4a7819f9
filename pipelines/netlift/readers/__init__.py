"""Turns the bytes of a log into sessions. The format is detected from the content.

Imports go downward: `formats` (one module or folder for each), then `conversation`, then `decoding`.
"""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from typing import BinaryIO

from msgspec.structs import replace

from netlift.config.sources import Source
from netlift.readers import formats, plugins
from netlift.readers.decoding import source_fields
from netlift.readers.decoding.containers import Folder
from netlift.readers.decoding.limits import MAX_EVENTS, TOO_DEEP, TOO_MANY_EVENTS
from netlift.readers.decoding.log import Format, Log
from netlift.readers.formats import messages
from netlift.records import Account, Session

__all__ = ["FORMATS", "VERSION", "Format", "Log", "read"]

# Raise it when a change in `decoding` or `conversation` gives other records for the same bytes.
_SHARED_VERSION = 5


def _built_in_formats() -> Iterator[Format]:
    for module in pkgutil.iter_modules(formats.__path__, f"{formats.__name__}."):
        yield from import_module(f"{module.name}.reader" if module.ispkg else module.name).FORMATS


# The first format to claim a record reads the whole file.
FORMATS: tuple[Format, ...] = tuple(sorted(_built_in_formats(), key=lambda each: each.order))
# Files are landed again when this changes, since a new or changed format may read them differently.
VERSION = " ".join(
    (
        str(_SHARED_VERSION),
        *sorted({f"{each.name}={each.version}" for each in FORMATS if each.version}),
        *plugins.versions(),
    )
)


def read(
    stream: BinaryIO, name: str, source: Source, account: Account, folder: Folder | None = None
) -> Iterator[Session]:
    """Yields the session fragments in a decompressed stream, and fills in `account` on the way.

    Bad content never raises: a bad record becomes a reject. I/O errors do raise.
    """
    log = Log(stream, name, source, account)
    log.folder = folder
    if chosen := log.choose((*messages.mapped(source), *plugins.installed(), *FORMATS)):
        account.source_format = chosen.name
        if chosen in FORMATS:
            source_fields.check_usable(source, chosen.name, chosen.fields)
        plain = source_fields.has_no_settings(source)
        try:
            for session in chosen.read(log):
                if len(session.events) > MAX_EVENTS:
                    log.reject(session.line, TOO_MANY_EVENTS)
                    continue
                if log.unknown_records:
                    session, log.unknown_records = replace(session, unknown_records=log.unknown_records), 0
                yield session if plain else source_fields.with_constants(session, source)
        except RecursionError:
            # A record within the limit can still be too deep for a caller whose stack is nearly full.
            log.reject(None, TOO_DEEP)
