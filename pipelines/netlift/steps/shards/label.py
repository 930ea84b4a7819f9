"""The label step on workers: each labels the sessions in some parts of the lake."""

import tempfile
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from pathlib import Path

import msgspec
import polars as pl

from netlift.assembly import merge
from netlift.assembly.labels import label_messages
from netlift.labeling import feedback
from netlift.labeling.cascade import Cascade
from netlift.labeling.feedback.model import refitted_path
from netlift.lake import Lake, Part
from netlift.lake.sql import create_view
from netlift.lake.tables import FRAGMENTS, LABELS
from netlift.sql import load_sql
from netlift.steps.runs.job import Job, no_progress
from netlift.steps.shards.coordination import Output, Sharding, Worker, count_fragments, shard_count
from netlift.steps.shards.mailbox import Mailbox
from netlift.warehouse import build
from netlift.workspace import Workspace

_LEAST_SESSIONS = 100_000


class LabelTask(msgspec.Struct, frozen=True):
    events_parts: list[str]
    # The content of the workspace's refitted weights, if it has any.
    refitted: bytes | None


class _PartialLake(Lake):
    """Some parts of a lake, for a worker without the writer's lock. Its commits are only noted."""

    def __init__(self, lake: Lake, parts: Iterable[Part]) -> None:
        super().__init__(lake.url, lake.endpoint)
        self._given = list(parts)
        self.added: list[Part] = []

    def parts(self, table: str | None = None) -> list[Part]:
        return [part for part in self._given + self.added if table in (None, part.table)]

    def commit(self, added: Iterable[Part], removed: Iterable[Part] = ()) -> None:
        if list(removed):
            raise NotImplementedError("Only the writer removes parts.")
        self.added += added


def _plan(job: Job, _: Mailbox) -> list[LabelTask]:
    """Divides the parts that hold sessions with no label yet."""
    lake = job.lake
    # A label holds a digest of its message, which a lake without text must not keep.
    if not job.config.privacy.keep_text or shard_count(job, count_fragments(lake), _LEAST_SESSIONS) < 2:
        return []
    version = feedback.load(job.workspace).version
    with build.connect(job.workspace, ":memory:") as database:
        merge.open_fragments(database, lake)
        create_view(database, "labels", lake, _labels(lake, version), LABELS)
        found = dict(database.execute(load_sql(__package__, "count_unlabelled")).fetchall())
    # In the lake's order, so that few sessions are cut in two.
    paths = [part.path for part in _since_labelled(lake, version) if part.path in found]
    count = min(shard_count(job, sum(found[path] for path in paths), _LEAST_SESSIONS), len(paths))
    weights = refitted_path(job.workspace)
    refitted = weights.read_bytes() if weights.exists() else None
    return [
        LabelTask(paths[n * len(paths) // count : (n + 1) * len(paths) // count], refitted)
        for n in range(count)
    ]


def _since_labelled(lake: Lake, version: str) -> list[Part]:
    """Sessions in which no human speaks never get a label, and are not to be handed out every night."""
    parts = lake.parts()
    if lake.parts("labels") and not _labels(lake, version):
        return parts
    published = [number for number, part in enumerate(parts) if part.table.startswith("results/")]
    return parts[max(published, default=0) :]


def _perform(task: LabelTask, worker: Worker) -> Output:
    """Assembles and labels some parts as if they were the whole lake.

    A label is filed under a digest of what the classifier saw. So where a session goes on in other parts,
    a label made without its context is never used, and the step makes the right one.
    """
    lake, links = worker.lake, pl.Schema({"events_part": FRAGMENTS["events_part"]})
    fragments = [
        part
        for part in lake.parts("fragments")
        if lake.read([part], links)["events_part"].is_in(task.events_parts).any()
    ]
    with tempfile.TemporaryDirectory(prefix="netlift-") as folder:
        scratch = Workspace(Path(folder))
        scratch.create()
        if task.refitted:
            refitted_path(scratch).write_bytes(task.refitted)
        classifier = feedback.load(scratch)
        share = _PartialLake(lake, [*fragments, *lake.parts("events"), *_labels(lake, classifier.version)])
        with build.connect(scratch) as database:
            merge.open_fragments(database, share)
            merge.find_work(database, datetime.max, None)  # noqa: DTZ901
            merge.assemble(database, share)
            label_messages(database, share, Cascade(classifier), partial(no_progress, "label"))
    return Output(share.added)


def _labels(lake: Lake, version: str) -> list[Part]:
    return [part for part in lake.parts("labels") if part.tag == version]


LABEL_SHARDS = Sharding(
    LabelTask, _plan, _perform, depends_on=lambda table: not table.startswith(("runs", "results/"))
)
