"""How landing, labelling and estimation divide, and what one shard of each does.

An order is a function of the lake, and of a value that the step's shards share.
"""

import pickle
import tempfile
import uuid
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import joblib
import polars as pl

from netlift.assembly import merge
from netlift.config.estimation import Estimation
from netlift.lake import Lake, Part
from netlift.lake.handover import Draft
from netlift.lake.sql import create_view
from netlift.lake.tables import FRAGMENTS, LABELS
from netlift.landing.discovery import LogFile
from netlift.landing.land import changed_files, divide
from netlift.landing.scope import find_scope
from netlift.landing.shard import Landing, land_shard
from netlift.steps.landing import open_landing
from netlift.steps.runs.job import Job, no_progress
from netlift.warehouse import build
from netlift.warehouse.analysis import Window, read_window
from netlift.workspace import Workspace

# The classifier and the estimators take seconds to import, which a small night's splits are spared.
if TYPE_CHECKING:
    from netlift.labeling.feedback import FeedbackClassifier
    from netlift.steps.results import Piece, Tables

Order = Callable[[Lake, Any], Any]

# A shard's least share, unless `shards` is set. With much less, its task costs more than its work.
_LAND_BYTES = 512 << 20
_LABEL_SESSIONS = 100_000
_ESTIMATE_SESSIONS = 100_000
# Airflow's default limit on mapped tasks.
_MOST_SHARDS = 1024

_UNLABELLED = """
    select events_part, count(*) from fragments anti join labels using (session_id)
    where not pre_extracted group by all order by all
"""


def landing(job: Job) -> list[Order]:
    shared = open_landing(job)
    files = changed_files(shared, find_scope(job.workspace, job.config, job.run.paths).files)
    if job.lake.is_remote:
        # Workers may not have this disk.
        files = [file for file in files if not isinstance(file.path, Path)]
    count = _count(job, sum(file.size for file in files), _LAND_BYTES)
    unread = replace(shared, lake=Lake(job.lake.url, job.lake.endpoint))
    return [partial(_land, unread, shard) for shard in divide(files, count)]


def _land(shared: Landing, files: Sequence[LogFile], lake: Lake, _: None) -> list[Part]:
    return land_shard(replace(shared, lake=lake), files)


def labelling(job: Job) -> list[Order]:
    """Divides the parts that hold sessions with no label yet."""
    # A label holds a digest of its message, which a lake without text must not keep.
    if not job.config.privacy.keep_text or _count(job, _fragments(job), _LABEL_SESSIONS) < 2:
        return []
    from netlift.labeling import feedback

    lake, classifier = job.lake, feedback.load(job.workspace)
    with build.connect(job.workspace, ":memory:") as database:
        merge.open_fragments(database, lake)
        create_view(database, "labels", lake, _labels(lake, classifier), LABELS)
        found = dict(database.execute(_UNLABELLED).fetchall())
    # In the lake's order, so that few sessions are cut in two.
    paths = [part.path for part in _since_labelled(lake, classifier) if part.path in found]
    count = min(_count(job, sum(found[path] for path in paths), _LABEL_SESSIONS), len(paths))
    return [
        partial(_label, classifier, paths[n * len(paths) // count : (n + 1) * len(paths) // count])
        for n in range(count)
    ]


def _since_labelled(lake: Lake, classifier: "FeedbackClassifier") -> list[Part]:
    """Sessions in which no human speaks never get a label, and are not to be handed out every night."""
    parts = lake.parts()
    if lake.parts("labels") and not _labels(lake, classifier):
        return parts
    published = [number for number, part in enumerate(parts) if part.table.startswith("results/")]
    return parts[max(published, default=0) :]


def _label(classifier: "FeedbackClassifier", paths: Sequence[str], lake: Lake, _: None) -> list[Part]:
    """Assembles and labels some parts as if they were the whole lake.

    A label is filed under a digest of what the classifier saw. So where a session goes on in other parts,
    a label made without its context is never used, and the step makes the right one.
    """
    from netlift.assembly.labels import label_messages
    from netlift.labeling.cascade import Cascade

    links = pl.Schema({"events_part": FRAGMENTS["events_part"]})
    fragments = [
        p for p in lake.parts("fragments") if lake.read([p], links)["events_part"].is_in(paths).any()
    ]
    draft = Draft(lake, [*fragments, *lake.parts("events"), *_labels(lake, classifier)])
    with tempfile.TemporaryDirectory(prefix="netlift-") as folder:
        scratch = Workspace(Path(folder))
        scratch.create()
        with build.connect(scratch) as database:
            merge.open_fragments(database, draft)
            merge.find_work(database, datetime.max, None)  # noqa: DTZ901
            merge.assemble(database, draft)
            label_messages(database, draft, Cascade(classifier), partial(no_progress, "label"))
    return draft.added


def _labels(lake: Lake, classifier: "FeedbackClassifier") -> list[Part]:
    return [part for part in lake.parts("labels") if part.tag == classifier.version]


def estimation(job: Job) -> tuple[list[Order], Window | None]:
    """Deals out the pieces: each is one population, component and scope, with its permutations."""
    if _count(job, _fragments(job), _ESTIMATE_SESSIONS) < 2:
        return [], None
    from netlift.steps import deriving, results
    from netlift.steps.rewinding import rewind
    from netlift.warehouse.snapshot import open_snapshot

    deriving.transform(job)
    with open_snapshot(job.workspace, {}) as database:
        if job.run.dated:
            rewind(database, job)
        window = read_window(database, job.as_of, job.run.window_days, job.config.idle_minutes)
    settings = job.config.estimation
    pieces = results.plan(window, settings)
    count = min(_count(job, window.sessions.height, _ESTIMATE_SESSIONS), len(pieces))
    digest = _digest(window, settings)
    return [partial(_estimate, digest, pieces[n::count], settings) for n in range(count)], window


def _estimate(
    digest: str, pieces: Sequence["Piece"], settings: Estimation, _: Lake, window: Window
) -> tuple[str, dict["Piece", "Tables"]]:
    from netlift.steps.results import compute_piece

    return digest, {piece: compute_piece(window, piece, settings) for piece in pieces}


def keep_pieces(job: Job, digest: str, pieces: dict["Piece", "Tables"]) -> None:
    """They last as long as the run, which estimates again if another run changes the tables."""
    partly = job.folder / "pieces.partial"
    partly.write_bytes(pickle.dumps(pieces))
    partly.replace(job.folder / f"pieces-{digest}-{uuid.uuid4().hex}")


def kept_pieces(job: Job, window: Window) -> dict["Piece", "Tables"]:
    """Those that workers computed from this very window, with today's settings."""
    if "estimate_shards" not in job.run.counts:
        return {}
    files = job.folder.glob(f"pieces-{_digest(window, job.config.estimation)}-*")
    pieces = {piece: tables for file in files for piece, tables in pickle.loads(file.read_bytes()).items()}
    job.run.counts["pieces_from_shards"] = len(pieces)
    return pieces


def _digest(window: Window, settings: Estimation) -> str:
    values = [getattr(window, field.name) for field in fields(window)]
    plain = [
        (repr(value.schema), value.hash_rows().to_numpy()) if isinstance(value, pl.DataFrame) else repr(value)
        for value in (*values, settings)
    ]
    return str(joblib.hash(plain))


def _fragments(job: Job) -> int:
    return sum(part.rows for part in job.lake.parts("fragments"))


def _count(job: Job, amount: int, share: int) -> int:
    return job.config.shards or min(amount // share, _MOST_SHARDS)
