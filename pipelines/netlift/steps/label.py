"""The label step: assembles the sessions that changed, and classifies their messages and commands."""

import logging
import shutil
from collections.abc import Callable
from datetime import datetime, time, timedelta
from importlib.metadata import version

import duckdb

from netlift.assembly import commands, merge, text_features
from netlift.assembly.labels import label_categories, label_messages
from netlift.assembly.own_signals import OwnSignals, retry_unanswered
from netlift.labeling import category, feedback
from netlift.labeling.cascade import Cascade
from netlift.labeling.llm import EndpointError, FewShotClassifier
from netlift.lake.results import newest_date
from netlift.privacy.pseudonyms import load_pseudonyms
from netlift.steps.runs import definitions, recovery
from netlift.steps.runs.job import Job, utc_now
from netlift.warehouse import build, dbt

log = logging.getLogger(__name__)

_BYTES_PER_EVENT = 800


def run(job: Job) -> None:
    if job.run.request.full_refresh:
        _discard_derived(job)
    if job.lake.parts("answers"):
        definitions.answer_store(job).apply_privacy()
    default, settings = feedback.load(job.workspace), job.config.labeling.llm
    if settings is None:
        _label(job, Cascade(default), definitions.own_signals(job, None))
        return
    llm = FewShotClassifier(settings)
    own = definitions.own_signals(job, llm.endpoint)
    try:
        _label(job, Cascade(default, llm), own)
    except EndpointError as error:
        if settings.on_failure == "stop":
            raise
        # Two classifiers on different days would favour the models of some days, so all history falls back.
        log.warning("%s In this run the default classifier labels every message.", error)
        job.run.state.llm_failed = True
        job.run.counts["llm_failed"] = 1
        _label(job, Cascade(default), own)
    finally:
        job.run.counts["llm_tokens"] = llm.endpoint.tokens_spent


def summarize(job: Job) -> str:
    counts, classifier = job.run.counts, job.run.state.classifier
    spent = f" The language model used {counts['llm_tokens']:,} tokens." if "llm_tokens" in counts else ""
    return f"New or changed sessions: {counts.get('sessions_rebuilt', 0):,}. Classifier: {classifier}.{spent}"


def chosen_cascade(job: Job) -> Cascade:
    """The classifiers that the run's label step ended with."""
    settings = None if job.run.state.llm_failed else job.config.labeling.llm
    return Cascade(feedback.load(job.workspace), FewShotClassifier(settings) if settings else None)


def describe(
    database: duckdb.DuckDBPyConnection,
    job: Job,
    cascade: Cascade,
    own: OwnSignals,
    advance: Callable[[int, int], None],
) -> None:
    """Adds to the assembled sessions all that dbt needs to know of their text."""
    label_messages(database, job.lake, cascade, advance)
    label_categories(database)
    commands.describe_commands(database)
    own.find(database)
    text_features.restore(database, job.lake)


def _discard_derived(job: Job) -> None:
    """A language model's labels were paid for, and stay."""
    build.discard(job.workspace)
    free = feedback.load(job.workspace).version
    job.lake.commit([], [part for part in job.lake.parts("labels") if part.tag == free])
    recovery.clear_leftovers(job.workspace, job.lake)


def _label(job: Job, cascade: Cascade, own: OwnSignals) -> None:
    job.run.state.classifier = cascade.version
    rules = repr(
        (
            version("netlift"),
            dbt.rules_digest(job.workspace),
            cascade.version,
            category.VERSION,
            commands.VERSION,
            own.version,
            job.config.idle_minutes,
            job.config.privacy.keep_text,
        )
    )
    build.discard_if_stale(job.workspace, rules)
    if not job.config.privacy.keep_text:
        if job.workspace.private.exists() and text_features.holds_text(job.lake):
            shutil.rmtree(job.workspace.private)
        salt = load_pseudonyms(job.workspace, job.lake).of("text", "")
        if text_features.drop_text(job.workspace, job.lake, cascade, own, salt, job.advancing("label")):
            recovery.clear_leftovers(job.workspace, job.lake)
    with build.connect(job.workspace, growth=_growth(job)) as database:
        state = build.read_state(database)
        was_idle_before = state.idle_before if state else None
        idle_before = max(_idle_before(job), was_idle_before or datetime.min)  # noqa: DTZ901
        database.begin()
        merge.open_fragments(database, job.lake)
        retry_unanswered(database)
        changed = merge.find_work(database, idle_before, was_idle_before)
        if state and not changed:
            database.rollback()
            return
        if not job.run.request.scheduled:
            dbt.prepare(job.workspace)
        merge.assemble(database, job.lake)
        describe(database, job, cascade, own, job.advancing("label"))
        build.write_state(database, build.BuildState(rules, idle_before=idle_before, has_work=True))
        database.commit()
    job.run.counts["sessions_rebuilt"] = changed


def _growth(job: Job) -> int:
    """What the build database lacks of the size that the lake's events give it."""
    events = sum(part.rows for part in job.lake.parts("events"))
    return max(0, _BYTES_PER_EVENT * events - build.size(job.workspace))


def _idle_before(job: Job) -> datetime:
    """The tables hold all history, so they are judged at the newest date, even when an old one is rerun."""
    newest = max(day for day in (job.as_of, job.run.request.backfill_to, newest_date(job.lake)) if day)
    end = min(datetime.combine(newest + timedelta(1), time()), utc_now())
    return end - timedelta(minutes=job.config.idle_minutes)
