"""Keeping apart the bare lists of turns that share a file name, since each is named after its file."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from netlift.landing.discovery import LogFile
from netlift.landing.file_reader import FileReader
from netlift.landing.ledger import LEDGER, read_files
from netlift.landing.shard import Landing, land_shard
from netlift.privacy.consent import Refusals

_COLUMNS = pl.Schema(
    {name: LEDGER[name] for name in ("file_key", "name_key", "name_suffix", "event_digests")}
)


@dataclass(frozen=True, order=True)
class _TurnList:
    events: list[int]
    file_key: str
    suffix: str


def separate_turn_lists(landing: Landing, files: Sequence[LogFile]) -> None:
    """Lands again, with a suffix to its session's id, each list that differs from another of its name."""
    ledger = read_files(landing.lake, _COLUMNS).filter(
        pl.col("name_key").is_not_null(), pl.col("name_key").is_duplicated()
    )
    if ledger.is_empty():
        return
    by_name = defaultdict(list)
    for file_key, name_key, suffix, events in ledger.select(list(_COLUMNS)).rows():
        by_name[name_key].append(_TurnList(events, file_key, suffix or ""))
    present = {landing.file_key(file): file for file in files}
    refusals = Refusals(landing.lake, landing.redactor.pseudonyms)
    suffixes = {
        each.file_key: suffix
        for lists in by_name.values()
        for copies, suffix in _choose_suffixes(_group_copies(lists))
        for each in copies
        if each.suffix != suffix and each.file_key in present
        if not (refusals and refusals.is_refused_session(_stored_id(landing, present[each.file_key], each)))
    }
    if suffixes:
        landing.lake.commit(land_shard(landing, [present[key] for key in suffixes], suffixes))


def _stored_id(landing: Landing, file: LogFile, turns: _TurnList) -> str:
    """A refusal is kept by this id, so a refused list must not get another."""
    stem = FileReader(file, require_consent=False).name.stem + turns.suffix
    return landing.redactor.name_list(["/".join(filter(None, (file.source.namespace, stem)))])[0]


def _group_copies(lists: Sequence[_TurnList]) -> list[list[_TurnList]]:
    """A list that another begins with is an earlier copy of it. In sorted order, the two are neighbours."""
    groups: list[list[_TurnList]] = []
    for each in sorted(lists, reverse=True):
        if groups and groups[-1][-1].events[: len(each.events)] == each.events:
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups


def _choose_suffixes(groups: Sequence[list[_TurnList]]) -> Iterator[tuple[list[_TurnList], str]]:
    """A session keeps a suffix that it has. One that is alone with its name needs none."""
    claims = Counter(suffix for copies in groups for suffix in {each.suffix for each in copies})
    for copies in groups:
        kept = sorted(each.suffix for each in copies if each.suffix and claims[each.suffix] == 1)
        new = f"-{min(each.file_key for each in copies)[-8:]}" if len(groups) > 1 else ""
        yield copies, kept[0] if kept else new
