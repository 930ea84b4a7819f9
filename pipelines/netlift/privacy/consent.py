"""Sessions that must not be stored. `consent: false` in one record, or erasure, applies to every copy."""

from collections.abc import Callable, Iterable
from functools import partial

import polars as pl

from netlift.lake import Lake, Part
from netlift.lake.removal import parts_with_ids, remove
from netlift.lake.tables import ERASURES, FRAGMENTS, REFUSALS
from netlift.privacy.pseudonyms import Pseudonyms

# A session that stays, and whose id names a forgotten user, is stored as this and its key.
CONCEALED = "[ERASED]#"

_IDS = pl.Schema({name: FRAGMENTS[name] for name in ("session_id", "user_key", "account_key")})
_LINKS = pl.Schema({name: FRAGMENTS[name] for name in ("session_id", "absorbs", "roots", "takes_over")})


def read_links(lake: Lake) -> pl.DataFrame:
    """Pairs of ids, `session_id` and `other`, under which parts of one session were landed."""
    stored = lake.read(lake.parts("fragments"), _LINKS)
    origins = stored.select(other="session_id", takes_over="roots").explode("takes_over")
    continued = stored.select("session_id", "takes_over").join(origins, on="takes_over").drop("takes_over")
    absorbed = stored.select("session_id", other="absorbs").explode("other")
    return pl.concat([absorbed, continued]).drop_nulls().unique()


class Refusals:
    """Refused sessions and erased users, as keyed hashes, since even their ids must not be stored."""

    def __init__(self, lake: Lake, pseudonyms: Pseudonyms) -> None:
        self._lake = lake
        self._pseudonyms = pseudonyms
        self._keys = set(lake.read(lake.parts("refusals"), REFUSALS)["session_key"])
        self._new: set[str] = set()
        self._erased = set(lake.read(lake.parts("erasures"), ERASURES)["erased_key"])
        self._erased_in_files: set[tuple[str, str | None, str | None]] = set()

    def add(self, session_ids: Iterable[str]) -> None:
        self._new |= set(map(self.session_key, session_ids)) - self._keys
        self._keys |= self._new

    def session_key(self, session_id: str) -> str:
        if session_id.startswith(CONCEALED):
            return session_id.removeprefix(CONCEALED)
        return self._pseudonyms.of("session", session_id)

    @property
    def erased_keys(self) -> frozenset[str]:
        return frozenset(self._erased)

    def __bool__(self) -> bool:
        return bool(self._keys or self._erased)

    def is_erased_user(self, user_id: str) -> bool:
        """For an id as the logs spell it."""
        key = self._pseudonyms.of
        return bool(self._erased) and key("erased", key("user", user_id)) in self._erased

    def is_refused_session(self, session_id: str) -> bool:
        return self.session_key(session_id) in self._keys

    def cover(self, session_ids: pl.Series) -> pl.Series:
        """For each session, whether it is refused."""
        return _among(self._keys, self.session_key, session_ids)

    def erased(self, user_keys: pl.Series) -> pl.Series:
        """For each user, whether they were erased."""
        return _among(self._erased, partial(self._pseudonyms.of, "erased"), user_keys)

    def add_erased(self, fragments: pl.DataFrame, run_id: str) -> None:
        """Refuses the sessions of forgotten users, and notes which files hold them."""
        for column in ("user_key", "account_key"):
            found = fragments.filter(self.erased(fragments[column]))
            self.add([*found["session_id"], *found["absorbs"].explode().drop_nulls()])
            for user_key, file_key in found.select(column, "file_key").rows():
                self._erased_in_files.add((self._pseudonyms.of("erased", user_key), file_key, run_id))

    def write(self) -> list[Part]:
        frames = {
            "refusals": pl.DataFrame({"session_key": sorted(self._new)}, REFUSALS),
            "erasures": pl.DataFrame([(*row, None) for row in self._erased_in_files], ERASURES, orient="row"),
        }
        return [self._lake.write(table, frame) for table, frame in frames.items() if frame.height]

    def enforce(self) -> int:
        """Removes what the lake holds of refused sessions and forgotten users. Counts the fragments."""
        if not self:
            return 0
        stored = self._lake.read(parts_with_ids(self._lake), _IDS).unique()
        forgotten = stored.filter(self.erased(stored["user_key"]))
        self.add(forgotten["session_id"].drop_nulls())
        self.add(stored["session_id"].filter(self.erased(stored["account_key"])))
        # A refusal also applies to the fragments of its session that were landed under other ids.
        links = read_links(self._lake)
        while (joined := links.filter(self.cover(links["session_id"]) ^ self.cover(links["other"]))).height:
            self.add([*joined["session_id"], *joined["other"]])
        self._lake.commit(self.write())
        held = stored["session_id"].unique()
        return remove(
            self._lake, sessions=held.filter(self.cover(held)).to_list(), users=set(forgotten["user_key"])
        )


def _among(keys: set[str], key_of: Callable[[str], str], names: pl.Series) -> pl.Series:
    found = [name for name in (names.drop_nulls().unique() if keys else ()) if key_of(name) in keys]
    return names.is_in(pl.Series(found, dtype=pl.String).implode()).fill_null(False)
