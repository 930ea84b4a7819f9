"""Landing every new or changed file, in parallel."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import joblib
import polars as pl

from netlift.lake import Lake, Part
from netlift.landing.bare_turns import separate_turn_lists
from netlift.landing.discovery import LogFile
from netlift.landing.ledger import read_files
from netlift.landing.shard import Landing, land_shard
from netlift.workers import parallel

# Below the minimum, a worker process costs more than it saves. The maximum limits the work lost to a kill.
_MIN_SHARD_BYTES = 48 << 20
_MAX_SHARD_BYTES = 128 << 20
# Opening a file costs about as much as reading this many bytes.
_FILE_BYTES = 32 << 10
# Each needs up to about 250 MB.
_MAX_WORKERS = 3


def plan(landing: Landing, files: Sequence[LogFile]) -> list[list[LogFile]]:
    """The files that have changed since they were last read, in shards of similar size."""
    changed = changed_files(landing, files)
    total = _weight(changed)
    # A whole number of rounds, so that no worker does the last shard alone.
    rounds = total // (_workers() * _MAX_SHARD_BYTES) + 1
    return _pack(changed, max(total // (_workers() * rounds) + 1, _MIN_SHARD_BYTES))


def changed_files(landing: Landing, files: Sequence[LogFile]) -> list[LogFile]:
    due = pl.col("read_again_at") <= datetime.now(UTC).replace(tzinfo=None)
    settled = set(read_files(landing.lake).filter(~due.fill_null(False)).select("file_key", "stamp").rows())
    return [file for file in files if (landing.file_key(file), landing.stamp(file)) not in settled]


def _weight(files: Sequence[LogFile]) -> int:
    return sum(file.size + _FILE_BYTES for file in files)


def divide(files: Sequence[LogFile], count: int) -> list[list[LogFile]]:
    """Splits files into at most `count` shards of similar size."""
    shards: dict[int, list[LogFile]] = {}
    total, before = _weight(files), 0
    for file in files:
        weight = _weight([file])
        shards.setdefault((before + weight // 2) * count // total, []).append(file)
        before += weight
    return list(shards.values())


def _pack(files: Sequence[LogFile], limit: int) -> list[list[LogFile]]:
    shards: list[list[LogFile]] = []
    held = limit
    for file in files:
        if held >= limit:
            shards.append([])
            held = 0
        shards[-1].append(file)
        held += _weight([file])
    return shards


def land(landing: Landing, files: Sequence[LogFile], advance: Callable[[int, int], None]) -> None:
    """Each shard is committed as it ends, so that a killed landing resumes where it stopped."""
    shards = plan(landing, files)
    workers = parallel(max(1, min(len(shards), _workers())))
    lake = landing.lake
    # Each task gets its own `Lake` object, since a thread pickles the tasks while this one commits.
    tasks = [(replace(landing, lake=Lake(lake.url, lake.endpoint)), shard) for shard in shards]
    parts: list[Part]
    for done, parts in enumerate(workers(joblib.delayed(land_shard)(*task) for task in tasks), 1):
        lake.commit(parts)
        advance(done, len(shards))
    separate_turn_lists(landing, files)


def _workers() -> int:
    return min(int(joblib.cpu_count()), _MAX_WORKERS)
