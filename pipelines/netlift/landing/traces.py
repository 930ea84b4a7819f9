"""What the lake holds of one user or session, and which files it came from. Nothing is changed."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import polars as pl

from netlift.lake import Lake
from netlift.lake.removal import parts_with_ids
from netlift.lake.tables import FRAGMENTS, SIDE_ROWS
from netlift.landing.ledger import LEDGER, read_files
from netlift.privacy.consent import CONCEALED, Refusals, read_links
from netlift.privacy.leftovers import named_after
from netlift.privacy.redaction import Redactor

_IDS = pl.Schema({name: FRAGMENTS[name] for name in ("session_id", "user_key")})
_HELD = pl.Schema(
    {
        **_IDS,
        **{name: FRAGMENTS[name] for name in ("fragment_id", "started_at", "first_event_at", "account_key")},
    }
)


@dataclass(frozen=True)
class Traces:
    # The id as it was typed.
    name: str
    # What the table `erasures` knows a user by.
    erased_keys: list[str]
    # Every id under which the sessions were, or would be, landed; and one id for each session that exists.
    session_ids: set[str]
    counted: set[str]
    side_rows: set[int]
    is_held: bool
    was_forgotten: bool
    first_day: date | None
    # Each reading of a file (`file_key`, `run_id`) and each `side_table` with any of it.
    holders: pl.DataFrame


class Finder:
    """`recorded` has the session's and the user's id of each line that a Recorder has left in the inbox."""

    def __init__(self, lake: Lake, redactor: Redactor, recorded: Collection[tuple[str, str | None]]) -> None:
        self._redactor, self._key = redactor, redactor.pseudonyms.of
        self._refusals = Refusals(lake, redactor.pseudonyms)
        self._fragments = lake.read(lake.parts("fragments"), _HELD)
        self._side = lake.read(lake.parts("side_rows"), SIDE_ROWS).with_row_index("row")
        self._links = read_links(lake)
        ledger = read_files(lake, LEDGER).select("file_key", "run_id", fragment_id="current")
        self._ledger = ledger.explode("fragment_id")
        waiting = pl.DataFrame(
            [(name, user and self._key("user", user)) for name, user in recorded], _IDS, orient="row"
        )
        self._waiting = waiting.with_columns(redactor.names(waiting["session_id"]))
        self._rows = pl.concat([lake.read(parts_with_ids(lake), _IDS), self._waiting]).unique()

    def of_user(self, name: str) -> Traces:
        # Landing lowers the case of a commit's author and of an account in a path, but of no declared id.
        lowered = name.strip().lower()
        is_account = self._key("user", name.strip()) not in self._rows["user_key"] and (
            self._key("user", lowered) in self._fragments["account_key"]
        )
        spellings = {name, name.strip(), *([lowered] if is_account or "@" in name else [])}
        users = sorted(self._key("user", spelled) for spelled in spellings)
        ids = self._fragments["session_id"]
        candidates = ids.filter(ids.str.contains(name.strip(), literal=True)).unique().to_list()
        own = {
            *self._rows.filter(pl.col("user_key").is_in(users))["session_id"].drop_nulls(),
            *self._fragments.filter(_among("account_key", users))["session_id"],
            *named_after(self._fragments, candidates, spellings.__contains__, self._refusals.session_key),
        }
        return self._trace(name, own, users, any(map(self._refusals.is_erased_user, spellings)))

    def of_session(self, name: str) -> Traces:
        spellings = {name, name.strip(), *self._redactor.name_list([name, name.strip()])}
        own = spellings | {CONCEALED + self._refusals.session_key(spelled) for spelled in spellings}
        return self._trace(name, own, [], any(map(self._refusals.is_refused_session, own)))

    def _trace(self, name: str, own: set[str], users: list[str], was_forgotten: bool) -> Traces:
        ids = set(own)
        while (joined := self._links.filter(_among("session_id", ids) ^ _among("other", ids))).height:
            ids |= {*joined["session_id"], *joined["other"]}
        is_theirs = _among("session_id", ids) | _among("user_key", users)
        fragments, side = self._fragments.filter(is_theirs), self._side.filter(is_theirs)
        logs = self._ledger.join(fragments, on="fragment_id", how="semi").select("file_key", "run_id")
        return Traces(
            name=name,
            erased_keys=[self._key("erased", user) for user in users],
            session_ids=ids,
            counted=own & {*fragments["session_id"], *self._waiting["session_id"]},
            side_rows=set(side["row"]),
            is_held=not self._rows.filter(is_theirs).is_empty(),
            was_forgotten=was_forgotten,
            first_day=fragments.select(
                pl.min_horizontal("started_at", "first_event_at").min().dt.date()
            ).item(),
            holders=pl.concat([logs, side.select(side_table="file")], how="diagonal").unique(),
        )


def _among(column: str, values: Collection[str]) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(list(values), dtype=pl.String).implode()).fill_null(False)
