"""The estimate step on workers: each computes some of the leaderboards, with their permutations."""

from dataclasses import fields

import joblib
import msgspec
import polars as pl

from netlift.config.estimation import Estimation
from netlift.reviewing.scoring import read_scored
from netlift.steps import results, transform
from netlift.steps.results import Piece, Tables
from netlift.steps.rewind import rewind
from netlift.steps.runs.job import Job
from netlift.steps.shards.coordination import Output, Sharding, Worker, count_fragments, gathered, shard_count
from netlift.steps.shards.mailbox import Mailbox, decode, encode
from netlift.warehouse.analysis import Window
from netlift.warehouse.snapshot import open_snapshot

_LEAST_SESSIONS = 100_000


class EstimateTask(msgspec.Struct, frozen=True):
    pieces: list[Piece]
    settings: Estimation
    # Of the window and the settings.
    digest: str


class _Computed(msgspec.Struct, frozen=True):
    digest: str
    pieces: list[tuple[Piece, Tables]]


def _plan(job: Job, mailbox: Mailbox) -> list[EstimateTask]:
    if shard_count(job, count_fragments(job.lake), _LEAST_SESSIONS) < 2:
        return []
    transform.version(job)
    with open_snapshot(job.workspace, read_scored(job.lake)) as database:
        if job.run.request.dated:
            rewind(database, job)
        window = results.read_input(database, job.as_of, job.run.window_days, job.config)
    settings = job.config.estimation
    pieces = results.plan(window, settings)
    count = min(shard_count(job, window.sessions.height, _LEAST_SESSIONS), len(pieces))
    if count < 2:
        return []
    mailbox.put("window", window)
    digest = _digest(window, settings)
    return [EstimateTask(pieces[n::count], settings, digest) for n in range(count)]


def _perform(task: EstimateTask, worker: Worker) -> Output:
    window = worker.mailbox.get("window", Window)
    if window is None:
        return Output()
    pieces = list(results.compute_pieces(window, task.pieces, task.settings).items())
    return Output(record=encode(_Computed(task.digest, pieces)))


def read_gathered(job: Job, window: Window) -> dict[Piece, Tables]:
    """The pieces that workers computed from this very window, with today's settings."""
    if not (computed := [decode(record, _Computed) for record in gathered(job)]):
        return {}
    digest = _digest(window, job.config.estimation)
    pieces = {piece: tables for each in computed if each.digest == digest for piece, tables in each.pieces}
    job.run.counts["pieces_from_shards"] = len(pieces)
    return pieces


def _digest(window: Window, settings: Estimation) -> str:
    values = [getattr(window, field.name) for field in fields(window)]
    plain = [
        (repr(value.schema), value.hash_rows().to_numpy()) if isinstance(value, pl.DataFrame) else repr(value)
        for value in (*values, settings)
    ]
    return str(joblib.hash(plain))


# An estimate rests on its window, which `read_gathered` checks, and not on the lake's parts.
ESTIMATE_SHARDS = Sharding(EstimateTask, _plan, _perform, depends_on=lambda table: False)
