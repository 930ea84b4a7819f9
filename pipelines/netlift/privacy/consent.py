"""Sessions that must not be stored. `consent: false` in one record, or erasure, applies to every copy."""

from collections.abc import Iterable

import polars as pl

from netlift.lake import Lake, Part
from netlift.lake.removal import remove, remove_rows
from netlift.lake.tables import ERASURES, FRAGMENTS, REFUSALS
from netlift.privacy.pseudonyms import Pseudonyms

_IDS = pl.Schema({name: FRAGMENTS[name] for name in ("session_id", "absorbs", "user_key")})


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
        self._new |= {self._pseudonyms.of("session", name) for name in session_ids} - self._keys
        self._keys |= self._new

    def cover(self, session_ids: pl.Series) -> pl.Series:
        """For each session, whether it is refused."""
        return self._among(self._keys, "session", session_ids)

    def erased(self, user_keys: pl.Series) -> pl.Series:
        """For each user, whether they were erased."""
        return self._among(self._erased, "erased", user_keys)

    def add_erased(self, fragments: pl.DataFrame, run_id: str) -> None:
        """Refuses the sessions of forgotten users, and notes which files hold them."""
        found = fragments.filter(self.erased(fragments["user_key"]))
        self.add([*found["session_id"], *found["absorbs"].explode().drop_nulls()])
        for user_key, file_key in found.select("user_key", "file_key").rows():
            self._erased_in_files.add((self._pseudonyms.of("erased", user_key), file_key, run_id))

    def write(self) -> list[Part]:
        frames = {
            "refusals": pl.DataFrame({"session_key": sorted(self._new)}, REFUSALS),
            "erasures": pl.DataFrame([(*row, None) for row in self._erased_in_files], ERASURES, orient="row"),
        }
        return [self._lake.write(table, frame) for table, frame in frames.items() if frame.height]

    def enforce(self) -> int:
        """Removes what the lake holds of refused sessions and forgotten users. Counts the fragments."""
        if not self._keys and not self._erased:
            return 0
        parts = self._lake.parts("fragments") + self._lake.parts("side_rows")
        stored = self._lake.read(parts, _IDS)
        forgotten = stored.filter(self.erased(stored["user_key"]))
        self.add(forgotten["session_id"].drop_nulls())
        # A refusal also applies to the fragments of its session that were landed under other ids.
        links = stored.select("session_id", "absorbs").explode("absorbs").drop_nulls().unique()
        while (joined := links.filter(self.cover(links["session_id"]) ^ self.cover(links["absorbs"]))).height:
            self.add([*joined["session_id"], *joined["absorbs"]])
        self._lake.commit(self.write())
        if forgotten.height:
            remove_rows(self._lake, "side_rows", pl.col("user_key").is_in(forgotten["user_key"].implode()))
        held = stored["session_id"].unique()
        return remove(self._lake, sessions=held.filter(self.cover(held)).to_list())

    def _among(self, keys: set[str], kind: str, names: pl.Series) -> pl.Series:
        distinct = names.drop_nulls().unique() if keys else ()
        found = [name for name in distinct if self._pseudonyms.of(kind, name) in keys]
        return names.is_in(pl.Series(found, dtype=pl.String).implode()).fill_null(False)
