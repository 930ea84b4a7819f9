"""What a run does for the workspace's own metrics, signals, scopes and models."""

from datetime import timedelta

import duckdb

from netlift.assembly.own_signals import OwnSignals
from netlift.assembly.questions import AnswerStore, Questions
from netlift.labeling.llm.endpoint import Endpoint
from netlift.privacy.pseudonyms import load_pseudonyms
from netlift.privacy.redaction import Redactor
from netlift.steps.runs.job import Job, utc_now
from netlift.warehouse import build
from netlift.warehouse.definitions import derivation, overlay
from netlift.warehouse.definitions.derivation import Definitions
from netlift.warehouse.snapshot import open_snapshot


def answer_store(job: Job) -> AnswerStore:
    privacy = job.config.privacy
    redactor = Redactor(load_pseudonyms(job.workspace, job.lake), privacy.patterns)
    return AnswerStore(job.lake, redactor, privacy.keep_text)


def own_signals(job: Job, endpoint: Endpoint | None) -> OwnSignals:
    """Without an endpoint, questions get only the answers that are stored."""
    config = job.config
    if not (config.labeling.llm and any(signal.ask for signal in config.signals.values())):
        return OwnSignals(config.signals, None)
    # Each batch would pay again for a session that is still growing. One whose text is not kept cannot wait.
    can_wait = job.run.request.provisional and config.privacy.keep_text
    ended_before = utc_now() - timedelta(minutes=config.idle_minutes) if can_wait else None
    questions = Questions(config.signals, config.labeling.llm, answer_store(job), endpoint, ended_before)
    return OwnSignals(config.signals, questions)


def refresh(job: Job, marts_version: str) -> None:
    """Derives the own tables again, if the marts, definitions, side tables or date have changed."""
    if not (definitions := Definitions.read(job.workspace, job.config)):
        derivation.discard(job.workspace)
        return
    side_parts = [part.path for part in job.lake.parts("side_rows")] if job.config.metrics else []
    stamp = " ".join([marts_version, definitions.digest(), str(utc_now().date()), *side_parts])
    if overlay.read_stamp(job.workspace) != stamp:
        derivation.discard(job.workspace)
        with open_snapshot(job.workspace, {}) as snapshot:
            definitions.derive(snapshot, job.workspace, job.lake)
        overlay.write_stamp(job.workspace, stamp)


def rewind(snapshot: duckdb.DuckDBPyConnection, job: Job) -> None:
    """Derives the own metrics again from a rewound snapshot, since one may aggregate over later sessions."""
    if definitions := Definitions.read(job.workspace, job.config):
        with build.scratch(job.workspace) as scratch:
            definitions.derive(snapshot, scratch, job.lake, whole=False)
            overlay.add_rows(snapshot, scratch)
            snapshot.execute("detach own")
