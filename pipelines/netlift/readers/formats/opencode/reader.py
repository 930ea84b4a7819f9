"""Gathers the messages of each OpenCode session, from an export or from the rows of the store."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from itertools import groupby
from typing import Any

from msgspec import Struct

from netlift.readers.conversation.timeline import Timeline
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import as_name, as_object, as_time, dig
from netlift.readers.formats.opencode import store
from netlift.readers.formats.opencode.messages import Messages, created
from netlift.records import MAIN_THREAD, Session

NAME = "opencode"

# A client may date its first prompt just before the server has made the session.
_CLOCK_MARGIN = 10**6


class _Export(Struct, gc=False):
    info: dict[str, Any]
    messages: list[dict[str, Any]]


class _Row(Struct, gc=False):
    opencode_table: str
    session: str
    id: str | None = None
    message_id: str | None = None
    parent_id: str | None = None
    directory: str | None = None
    version: str | None = None
    type: str | None = None
    seq: int | None = None
    time_created: Any = None
    data: Any = None


def _read_exports(log: Log) -> Iterator[Session]:
    for line, export in log.pruned_records(_Export):
        messages = [
            {**as_object(each["info"]), "parts": each.get("parts")} if "info" in each else each
            for each in export.messages
        ]
        yield from _session(export.info, messages, line, log)


def _read_rows(log: Log) -> Iterator[Session]:
    for session_id, group in groupby(log.pruned_records(_Row), key=lambda numbered: numbered[1].session):
        lines, rows = zip(*group, strict=True)
        info: dict[str, Any] = {"id": session_id}
        for row in rows:
            if row.opencode_table in ("session", "session_v2"):
                time = {"created": row.time_created}
                info |= {
                    "parentID": row.parent_id,
                    "directory": row.directory,
                    "version": row.version,
                    "time": time,
                }
        yield from _session(info, _stored_messages(rows), lines[0], log)


def _stored_messages(rows: Iterable[_Row]) -> list[dict[str, Any]]:
    """An upgrade copies messages to the newer table and leaves the old, and a session may use both."""
    parts: defaultdict[str | None, list[Any]] = defaultdict(list)
    older, newer = {}, {}
    for row in sorted(rows, key=lambda row: (row.seq or 0, row.id or "")):
        message = {"time": {"created": row.time_created}, **as_object(row.data), "id": row.id}
        if row.opencode_table == "part":
            parts[row.message_id].append(row.data)
        elif row.opencode_table == "message":
            older[row.id] = message | {"parts": parts[row.id]}
        elif row.opencode_table == "session_message":
            newer[row.id] = message | {"type": row.type}
    copied = set(map(created, newer.values())) - {None}
    kept = [each for key, each in older.items() if key not in newer and created(each) not in copied]
    return (
        sorted([*kept, *newer.values()], key=lambda each: created(each) or 0) if kept else [*newer.values()]
    )


def _session(info: dict[str, Any], messages: list[dict[str, Any]], line: int, log: Log) -> Iterator[Session]:
    own, parent = as_name(info.get("id")) or log.stem or NAME, as_name(info.get("parentID"))
    started_at = as_time(dig(info, "time", "created"))
    timeline = Timeline(own if parent else MAIN_THREAD)
    reader = Messages(timeline, log)
    for message in messages:
        ts = created(message)
        # A fork copies its parent's messages under new ids, but with their times.
        if ts and started_at and ts < started_at - _CLOCK_MARGIN:
            log.ignore("copied")
        else:
            reader.add(message)
    folders = (dig(info, "directory"), dig(info, "location", "directory"))
    folder = next(
        filter(None, map(as_name, (*folders, *(dig(each, "path", "cwd") for each in messages)))), None
    )
    if timeline.events:
        yield timeline.session(
            parent or own, NAME, line, absorbs=(own,) if parent else (), started_at=started_at, folder=folder,
            harness_version=as_name(info.get("version")),
        )  # fmt: skip


def _claims_export(keys: Set[str]) -> bool:
    return {"info", "messages"} <= keys and "trajectory_format" not in keys


FORMATS = (
    Format(
        NAME, _claims_export, _read_exports, order=34, marker=re.compile(rb'"(ses_|sessionID"|projectID")')
    ),
    Format(NAME, lambda keys: "opencode_table" in keys, _read_rows, order=35, from_sqlite=store.unpack),
)
