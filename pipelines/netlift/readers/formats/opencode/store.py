"""Unpacks OpenCode's database into JSON Lines: one line for each row, session by session."""

import heapq
import sqlite3
from collections.abc import Iterator
from operator import itemgetter

import msgspec

from netlift.readers.decoding.containers import on_one_line
from netlift.sql import load_sql

# Each with the column that names the session. No other table is touched: some hold credentials.
_TABLES = {
    "session": "id", "session_v2": "id", "message": "session_id", "part": "session_id",
    "session_message": "session_id",
}  # fmt: skip
_COLUMNS = frozenset(("id", "message_id", "parent_id", "directory", "version", "type", "seq", "time_created"))


def unpack(database: sqlite3.Connection) -> Iterator[bytes]:
    tables = {name.decode(errors="replace") for (name,) in database.execute(load_sql(__package__, "tables"))}
    if {"message", "part"} <= tables or "session_message" in tables:
        each = [_rows(database, table) for table in _TABLES if table in tables]
        yield from map(itemgetter(1), heapq.merge(*each, key=itemgetter(0)))


def _rows(database: sqlite3.Connection, table: str) -> Iterator[tuple[bytes, bytes]]:
    cursor = database.execute(load_sql(__package__, "rows", table=table, session_column=_TABLES[table]))
    names = [column[0] for column in cursor.description]
    for values in cursor:
        row = dict(zip(names, values, strict=True))
        session, data = row.get(_TABLES[table]), row.get("data")
        fields = {name: row[name] for name in _COLUMNS & row.keys()} | {"session": session}
        fields = {
            name: value.decode(errors="replace") if type(value) is bytes else value
            for name, value in fields.items()
        }
        # The JSON is passed on as it is, so that the reader's limits apply before it is parsed.
        raw = msgspec.Raw(on_one_line(data)) if data and type(data) is bytes else None
        line = msgspec.json.encode({"opencode_table": table, **fields, "data": raw})
        yield session if type(session) is bytes else b"", line + b"\n"
