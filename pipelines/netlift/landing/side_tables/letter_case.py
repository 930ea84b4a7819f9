"""Matching a side table's `Ann@acme.com` to the user whom landing took in lower case."""

from typing import Any

import polars as pl

from netlift.lake import Lake
from netlift.lake.tables import FRAGMENTS
from netlift.privacy.consent import Refusals
from netlift.privacy.pseudonyms import Pseudonyms
from netlift.privacy.retention import read_expired

_USERS = pl.Schema({name: FRAGMENTS[name] for name in ("user_key", "user_is_inferred")})
_SPELLED = pl.Schema({"typed_key": pl.String})


def user_columns(user: str, pseudonyms: Pseudonyms) -> dict[str, Any]:
    typed = pseudonyms.of("user", user)
    if user == user.lower():
        return {"user_key": typed}
    lower = pseudonyms.of("user", user.lower())
    return {"user_key": typed, "typed_key": typed, "lower_key": lower, "is_address": "@" in user}


def match_users(lake: Lake, pseudonyms: Pseudonyms) -> None:
    """Runs after each landing, since a table may arrive before its sessions.

    The id as typed wins. Declared ids keep their case, addresses apart: `Ada` and `ada` may be two people.
    """
    parts = [part for part in lake.parts("side_rows") if lake.read([part], _SPELLED)["typed_key"].count()]
    if not parts:
        return
    users = lake.read(lake.parts("fragments"), _USERS).unique()
    seen, accounts = set(users["user_key"]), set(users.filter("user_is_inferred")["user_key"])
    erased = Refusals(lake, pseudonyms).erased_keys
    expired = read_expired(lake)

    def is_gone(key: str) -> bool:
        return pseudonyms.of("erased", key) in erased or pseudonyms.of("expired", key) in expired

    def choose(typed: str, lower: str, is_address: bool) -> str:
        if typed in seen or is_gone(typed):
            return typed
        # The rows of a user who is gone must be theirs too, to be deleted.
        return lower if lower in (seen if is_address else accounts) or is_gone(lower) else typed

    added, removed = [], []
    for part in parts:
        rows = lake.read([part])
        spelled = rows.select("typed_key", "lower_key", "is_address").drop_nulls().unique()
        chosen = {row[0]: choose(*row) for row in spelled.rows()}
        matched = rows.with_columns(user_key=pl.coalesce(pl.col("typed_key").replace(chosen), "user_key"))
        if not matched.equals(rows):
            added.append(lake.write("side_rows", matched, tag=part.tag))
            removed.append(part)
    lake.commit(added, removed)
