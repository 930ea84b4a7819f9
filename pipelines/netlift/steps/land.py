"""The land step: reads new and changed logs into the lake, and settles the run's date."""

import logging
from datetime import timedelta

import polars as pl

from netlift.assembly.merge import count_selected, find_unmatched_exclusions, session_dates
from netlift.errors import EmptyWindowError, GateError, UsageError
from netlift.lake.integrity import require_whole
from netlift.lake.selection import Selection, store_selection
from netlift.landing import ledger
from netlift.landing.account import describe_account
from netlift.landing.discovery import exists
from netlift.landing.land import changed_files
from netlift.landing.land import land as land_files
from netlift.landing.replacement import settle
from netlift.landing.scope import Scope, excludes_file, find_scope
from netlift.landing.shard import Landing
from netlift.landing.side_tables import land_side_tables
from netlift.landing.side_tables.letter_case import match_users
from netlift.landing.split_sessions import share_people
from netlift.privacy.consent import Refusals
from netlift.privacy.leftovers import stored_ids
from netlift.privacy.pseudonyms import load_pseudonyms
from netlift.privacy.redaction import Redactor
from netlift.steps import label
from netlift.steps.runs import alerting, erasure, expiry, freshness, housekeeping, recovery
from netlift.steps.runs.job import Job, utc_now
from netlift.warehouse import build, dbt_process
from netlift.warehouse.definitions.checks import check_definitions

log = logging.getLogger(__name__)

_MOST_WARNINGS = 20


def run(job: Job) -> None:
    expiry.refuse_short_retention(job)
    check_definitions(job.workspace, job.config)
    require_whole(job.lake)
    recovery.recover(job)
    try:
        _land(job)
    except EmptyWindowError:
        _tidy(job)
        _drop_text(job)
        alerting.window_empty(job)
        raise
    except UsageError as error:
        # A watcher may start before the first log is written.
        if not job.run.request.provisional or job.run.request.paths or job.lake.parts("files"):
            raise
        log.warning("%s", error)
    _tidy(job)
    job.run.state.inputs = freshness.digest_inputs(job)
    if job.run.request.provisional:
        is_published = freshness.is_published(job) and not alerting.is_blocked(job)
        job.run.idle = not job.lake.parts("files") or is_published


def summarize(job: Job) -> str:
    return f"{describe_account(job.run.counts)} The run is as of {job.run.as_of}."


def _tidy(job: Job) -> None:
    try:
        housekeeping.tidy(job)
    except GateError:
        _drop_text(job)
        raise


def _drop_text(job: Job) -> None:
    """For a run that stops before the label step, which would have done it."""
    if not job.config.privacy.keep_text:
        label.run(job)


def open_landing(job: Job) -> Landing:
    privacy = job.config.privacy
    redactor = Redactor(load_pseudonyms(job.workspace, job.lake), privacy.patterns)
    return Landing(job.lake, redactor, job.run.run_id, privacy.require_consent)


def _land(job: Job) -> None:
    landing = open_landing(job)
    redactor = landing.redactor
    scope = find_scope(job.workspace, job.config, job.run.request.paths)
    _check_sources(job, scope, redactor)
    # Parts without text have a tag, so the setting has just changed.
    if not job.config.privacy.keep_text and not all(part.tag for part in job.lake.parts("events")):
        erasure.delete_quotations(job.workspace)
    land_side_tables(job.lake, redactor, job.workspace.root, scope.side_tables, job.config.recorded_metrics)
    if not job.run.request.scheduled and changed_files(landing, scope.files):
        # A night's logs are often one file, which leaves a core free.
        dbt_process.start()
    land_files(landing, scope.files, job.advancing("land"))
    match_users(job.lake, redactor.pseudonyms)
    erasure.enforce(job.workspace, job.lake, redactor.pseudonyms)
    if settle(landing, scope.files):
        # Deleted rows linger in a database file's free blocks.
        build.discard(job.workspace)
        erasure.delete_quotations(job.workspace)
    share_people(job.lake, redactor.pseudonyms)
    _select(job, scope, landing)
    _count(job, scope)
    _settle_date(job)


def _check_sources(job: Job, scope: Scope, redactor: Redactor) -> None:
    for path, shown in zip(scope.empty, redactor.lines(scope.empty), strict=True):
        if job.run.request.paths and not exists(path):
            raise UsageError(f"{shown} does not exist. Name a file, a folder or a glob of logs.")
        if not scope.files and not job.lake.parts("fragments"):
            raise UsageError(f"There are no files in {shown}. Put logs there, or name a folder of logs.")
        if job.run.request.paths or job.config.sources:
            log.warning("There are no files in %s. What was landed before stays.", shown)


def _select(job: Job, scope: Scope, landing: Landing) -> None:
    exclude, names = job.config.exclude, landing.redactor.name_list
    files = ledger.read_files(job.lake)
    keys = {landing.file_key(file) for file in scope.excluded}
    if exclude.files:
        # A file that is gone is known only by its redacted path.
        keys |= {key for key, file in files.select("file_key", "file").rows() if excludes_file(exclude, file)}
    selection = Selection(
        sources=tuple(names(exclude.sources)),
        sessions=stored_ids(Refusals(job.lake, landing.redactor.pseudonyms), names(exclude.sessions)),
        dates=tuple(exclude.spans()),
        fragments=tuple(ledger.held_only_by(job.lake, keys)),
        require_consent=landing.require_consent,
    )
    known = {*files["source"], *names([source.name for source in job.config.sources]), "default"}
    for name in sorted(set(selection.sources) - known):
        log.warning("`exclude` lists the source %s, but the sources are: %s.", name, ", ".join(sorted(known)))
    store_selection(job.lake, selection)


def _count(job: Job, scope: Scope) -> None:
    found = ledger.read_files(job.lake).filter("in_last_run")
    read = found.filter(pl.col("run_id") == job.run.run_id)
    fates = "records", "sessions", "duplicates", "rejected", "pending", "ignored", "without_consent"
    job.run.counts |= {
        "files": len(scope.files) + len(scope.excluded),
        "files_unchanged": len(scope.files) - read.height,
        "files_excluded": len(scope.excluded),
        **{
            f"files_{fate}": found["status"].eq(fate).arg_true().len()
            for fate in ("unclaimed", "empty", "unreadable")
        },
        "hidden": scope.hidden,
        **read.select(pl.col(fates).sum()).row(0, named=True),
    }
    for status, message in (("unclaimed", "No reader claims %s."), ("unreadable", "Cannot read %s.")):
        files = read.filter(pl.col("status") == status)["file"]
        for file in files[:_MOST_WARNINGS]:
            log.warning(message, file)
        if len(files) > _MOST_WARNINGS:
            log.warning("The table `files` lists %d more that are %s.", len(files) - _MOST_WARNINGS, status)
    if job.run.counts["rejected"]:
        _show_rejects(job, read["file"])
    if job.run.counts["without_consent"] and not job.run.counts["sessions"]:
        log.warning("Every session that was read is left out, for want of consent.")


def _show_rejects(job: Job, files: pl.Series) -> None:
    """A run that fails its gate publishes no table `rejects` to look the reasons up in."""
    rejects = ledger.read_rejects(job.lake).filter(pl.col("file").is_in(files.implode()))
    kind = pl.col("reason").str.replace_all(r"\d+", "").alias("kind")
    kinds = rejects.group_by(kind, maintain_order=True).agg(pl.first("reason", "file", "line"), pl.len())
    commonest = kinds.sort("len", descending=True, maintain_order=True).head(3)
    for _, reason, file, line, count in commonest.rows():
        place = f"{file}:{line}" if line else file
        log.warning("Rejected %s%s: %s", place, f" and {count - 1:,} more" if count > 1 else "", reason)


def _settle_date(job: Job) -> None:
    with build.connect(job.workspace, ":memory:") as database:
        dates = session_dates(database, job.lake)
        job.run.counts |= count_selected(database)
        if unmatched := find_unmatched_exclusions(database):
            more = f" and {len(unmatched) - _MOST_WARNINGS:,} more" if unmatched[_MOST_WARNINGS:] else ""
            log.warning(
                "`exclude.sessions` lists ids that no session has: %s%s. See `netlift inspect`.",
                ", ".join(unmatched[:_MOST_WARNINGS]),
                more,
            )
    known = sorted(day for day in dates if day)
    as_of = job.run.as_of = job.run.as_of or (known[-1] if known else utc_now().date())
    days = job.run.window_days
    in_window = (day for day in known if day <= as_of and (days is None or as_of - day < timedelta(days)))
    if known and None not in dates and not any(in_window):
        span = f"the {days} days up to {as_of}" if days else f"the time up to {as_of}"
        raise EmptyWindowError(f"No session falls in {span}. The logs run from {known[0]} to {known[-1]}.")
    log.info("Run %s is as of %s.", job.run.run_id, as_of)
