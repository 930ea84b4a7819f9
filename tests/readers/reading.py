"""Reads bytes as landing does: from a buffered stream that cannot seek."""

import io
import json

import msgspec

from netlift.assembly.preview import preview
from netlift.config.sources import Source
from netlift.landing.discovery import discover
from netlift.privacy.pseudonyms import Pseudonyms
from netlift.privacy.redaction import Redactor
from netlift.readers import read
from netlift.records import Account, Call, Message


class Pipe(io.RawIOBase):
    def __init__(self, data):
        self.rest = io.BytesIO(data)

    def readable(self):
        return True

    def readinto(self, buffer):
        return self.rest.readinto(buffer)


def read_bytes(data, name="log.jsonl", **settings):
    account, source = Account(), msgspec.convert({"path": name, **settings}, Source)
    return list(read(io.BufferedReader(Pipe(data)), name, source, account)), account


def inspected(*paths):
    """The sessions that `netlift inspect` shows for some files or folders, by id."""
    files = [file for path in paths for file in discover(Source(path=str(path)), path)]
    found = preview(files, Redactor(Pseudonyms(b"")), require_consent=False)
    return {summary.session_id: summary for summary in found.sessions}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def only_session(*records, **settings):
    (session,), account = read_bytes(lines(*records), **settings)
    assert account.rejects == []
    return session


def of_kind(session, kind):
    return [event for event in session.events if isinstance(event, kind)]


def said_by(session, author):
    return [message.text for message in of_kind(session, Message) if message.author == author]


def endings(session):
    return [(call.status, call.exit_code) for call in of_kind(session, Call) if not call.is_poll]


def tokens(session):
    """Uncached input, output and cache reads."""
    names = ("input_tokens", "output_tokens", "cache_read_tokens")
    return tuple(sum(getattr(each, name) or 0 for each in of_kind(session, Message)) for name in names)
