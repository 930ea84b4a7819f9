"""What a run's results rest on, and so why they differ from the last ones for the same date."""

import hashlib
import json
from importlib.metadata import version

import msgspec
import polars as pl

from netlift.lake.results import read_leaderboard
from netlift.lake.selection import read_selection
from netlift.lake.tables import ERASURES, REFUSALS
from netlift.privacy.retention import read_horizon
from netlift.reviewing.store import counted_reviews, digest_reviews, read_reviews
from netlift.sql import load_sql
from netlift.steps.runs.history import read_runs
from netlift.steps.runs.job import Job
from netlift.warehouse import build, dbt
from netlift.warehouse.definitions.derivation import Definitions

_REASONS = {
    "records": "sessions or side tables gained, lost or changed records",
    "erased_users": "a user was forgotten",
    "refused_sessions": "sessions were withdrawn",
    "expired_before": "old sessions expired",
    "selection": "`exclude` or `require_consent` changed",
    "rules": "a rule or a seed changed",
    "definitions": "the workspace's own definitions changed",
    "classifier": "the classifier changed",
    "reviews": "the reviews changed",
    "settings": "the settings changed",
    "netlift": "netlift's version changed",
    "cut_at_midnight": "only one of the runs stopped at the date's end",
}
_KEYS = ["population", "component", "scope", "level", "metric"]
_FIGURES = ["n", "rate", "net_improvement", "ci_low", "ci_high", "p_value", "status"]


def describe_inputs(job: Job) -> dict[str, str | float | None]:
    """Equal inputs give equal results. The tables must be up to date."""
    with build.connect(job.workspace) as database:
        sessions, records = database.execute(
            load_sql(__package__, "digest_sessions"), {"as_of": job.as_of}
        ).fetchall()[0]
    lake, config, horizon = job.lake, job.config, read_horizon(job.lake)
    return {
        "sessions": sessions,
        "records": records,
        "side_rows": sum(part.rows for part in lake.parts("side_rows")),
        "erased_users": lake.read(lake.parts("erasures"), ERASURES)["erased_key"].n_unique(),
        "refused_sessions": lake.read(lake.parts("refusals"), REFUSALS)["session_key"].n_unique(),
        "expired_before": horizon and horizon.isoformat(),
        "selection": _digest(read_selection(lake)),
        "rules": dbt.rules_digest(job.workspace)[:16],
        "definitions": Definitions.read(job.workspace, config).digest(),
        "classifier": job.run.state.classifier,
        "reviews": digest_reviews(counted_reviews(read_reviews(lake))),
        "settings": _digest((config.estimation, config.experiments, config.idle_minutes)),
        "alpha": config.estimation.alpha,
        "netlift": version("netlift"),
        "cut_at_midnight": job.run.request.dated,
    }


def explain_change(job: Job, leaderboard: pl.DataFrame) -> str | None:
    """None unless this leaderboard differs from the stored one that it will replace."""
    stored = read_leaderboard(job.lake, job.as_of, job.run.window_days)
    if stored is None:
        return None
    old, new = (frame.select(*_KEYS, *_FIGURES) for frame in (stored, leaderboard))
    differing = pl.concat([old, new], how="vertical_relaxed").unique(keep="none").select(_KEYS).n_unique()
    if not differing:
        return None
    earlier = read_runs(job.lake).filter(
        pl.col("as_of") == job.as_of,
        pl.col("window_days").eq_missing(job.run.window_days),
        pl.col("inputs").is_not_null(),
    )
    before, now = json.loads(earlier["inputs"][-1]) if earlier.height else {}, job.run.provenance
    changed = [name for name in now if before.get(name, now[name]) != now[name]]
    reasons = [_REASONS[name] for name in changed if name in _REASONS]
    if "sessions" in changed:
        reasons[:1] = [f"the sessions up to the date went from {before['sessions']:,} to {now['sessions']:,}"]
    cause = "; ".join(reasons) or "no recorded input did; compare `versions`"
    return f"{differing:,} rows of the leaderboard changed: {cause}."


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="deterministic")).hexdigest()[:16]
