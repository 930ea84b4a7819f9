"""Turns sessions into the lake's rows: measures, truncates and redacts their text."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec
import polars as pl
from msgspec.structs import asdict

from netlift.lake.tables import EVENTS, FRAGMENTS
from netlift.landing.attribution import find_account, find_project
from netlift.landing.event_rows import REQUESTERS, EventRows
from netlift.landing.mentions import TEXTS, Mentions, Shown, find_mentions, read_shown
from netlift.privacy import truncation
from netlift.privacy.people import Known
from netlift.privacy.redaction import Redactor
from netlift.records import MAIN_THREAD, Session

_encoder = msgspec.json.Encoder(order="deterministic")

# People are sought in about this much text at once, since each search has a fixed cost.
_SEARCHED_LENGTH = 1 << 20
_DOCUMENTS = ("components", "assignments", "features", "tools")
_COPIED = (
    "source_format", "started_at", "updated_at", "model", "task_type", "complexity", "success", "cost_usd",
    "input_tokens", "output_tokens", "turn_total", "tool_call_total", "shell_call_total", "shows_feedback",
    "shows_interruptions", "shows_calls", "pre_extracted", "consent", "project",
)  # fmt: skip
# Most sessions have none of these.
_RARE = (
    "withdrawn", "inner_spans", "harness_version", "unknown_records", "cache_read_tokens",
    "cache_write_tokens", "cache_write_1h_tokens",
)  # fmt: skip
_EVENT_NAMES = ("key", "thread", "model", "tool", "value", "subagent", "service_tier")
_STEP = r"(?m)^[ \t]*(?:[-*•][ \t]|[0-9]{1,2}(?:[.)][ \t]|[、）]))"
_CODE = (
    r"(?m)```|Traceback \(most recent|[{}][ \t]*$|\);[ \t]*$"
    r"|^[ \t]*(?:def|class|import|function|const|fn|func) .*[(:{=;]"
)


class _Unsearched(NamedTuple):
    shown: Shown
    encoded_events: bytes
    source: str
    file_key: str


class Batch:
    """Sessions waiting to be written as one part. Long text is truncated as it is added."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._fragments: list[dict[str, Any]] = []
        self._events = EventRows()
        self._mentions = Mentions()
        self._unsearched: list[_Unsearched] = []
        self._unsearched_length = 0
        self._salt = redactor.version
        # About how many bytes are held.
        self.size = 0

    def add(self, session: Session, source: str, file_key: str) -> None:
        """Adds a session. Its events are truncated in place, since copying them is too slow."""
        shown = read_shown(session, find_account(session))
        self._events.add(session.events)
        events = _encoder.encode_lines(session.events)
        self.size += len(events) + 1000
        self._unsearched.append(_Unsearched(shown, events, source, file_key))
        self._unsearched_length += len(shown.text)
        if self._unsearched_length > _SEARCHED_LENGTH:
            self._search()

    def _search(self) -> None:
        waiting, self._unsearched, self._unsearched_length = self._unsearched, [], 0
        for each, known in zip(waiting, find_mentions([each.shown for each in waiting]), strict=True):
            self._add_fragment(each, known)

    def _add_fragment(self, added: _Unsearched, known: set[Known]) -> None:
        (session, account, _, _), events, source, file_key = added
        prefix = f"{session.namespace}/" if session.namespace else ""
        row = {name: getattr(session, name) for name in _COPIED}
        row["session_id"] = prefix + session.session_id
        row["task_id"] = session.task_id and prefix + session.task_id
        row["source"] = source
        if session.absorbs:
            row["absorbs"] = [prefix + name for name in session.absorbs]
        if session.roots or session.takes_over:
            row["roots"] = [prefix + root for root in session.roots]
            row["takes_over"] = session.takes_over and prefix + session.takes_over
        for name in _RARE:
            if value := getattr(session, name):
                row[name] = value
        for name in _DOCUMENTS:
            if value := getattr(session, name):
                row[name] = _encoder.encode(value).decode()
        # Hashed before the pseudonym is made, so that tie-breaks do not depend on the secret key.
        user = session.user_id or account
        where = session.folder, session.folder_hash, session.remote, session.branch
        digest = hashlib.sha256(_encoder.encode((row, user, where, known, self._salt)) + events).digest()
        row["fragment_id"] = int.from_bytes(digest[:8], signed=True)
        row["user_key"] = user and self._redactor.pseudonyms.of("user", user)
        row["account_key"] = account and self._redactor.pseudonyms.of("user", account)
        row["user_is_inferred"] = not session.user_id
        if any(where) and not session.project:
            own = [name for name in (account, session.user_name, session.user_id) if name]
            row |= asdict(find_project(session, own, self._redactor.pseudonyms))
        self._mentions.add(row["session_id"], known, session.user_id)
        row["file_key"] = file_key
        self._fragments.append(row)

    def fragments(self) -> pl.DataFrame:
        """One redacted row per session added, in order. What depends on the events is still NULL."""
        self._search()
        self._mentions.describe(self._fragments, self._redactor.pseudonyms)
        frame = _frame(self._fragments)
        names = ("session_id", "model", "task_id", "task_type", "source", "project", "harness_version")
        absorbed = frame["absorbs"].explode().drop_nulls().unique()
        safe = self._redactor.names(absorbed)
        if not safe.equals(absorbed):
            frame = frame.with_columns(pl.col("absorbs").list.eval(pl.element().replace(absorbed, safe)))
        return frame.with_columns(
            *_together(self._redactor.names, frame, names),
            *(
                self._redactor.documents(frame[name], named_values=name in ("features", "components"))
                for name in _DOCUMENTS
            ),
        )

    def events(self, fragments: pl.DataFrame, keep: pl.Series) -> pl.DataFrame:
        """The redacted events of those rows of `fragments` that are to be kept."""
        frame = self._events.frame()
        if not keep.all():
            frame = frame.filter(keep.gather(frame["owner"]))
        owners = frame["owner"]
        frame = _measure(
            frame.with_columns(*fragments.select("session_id", "fragment_id")[owners]).select(list(EVENTS))
        )

        def redact(texts: pl.Series) -> pl.Series:
            safe = self._mentions.replace(self._redactor.text(texts), pl.concat([owners] * len(TEXTS)))
            return truncation.trim(safe)

        return frame.with_columns(
            *_together(redact, frame, TEXTS), *_together(self._redactor.names, frame, _EVENT_NAMES)
        )


def with_event_totals(fragments: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    totals = events.group_by("fragment_id").agg(
        first_event_at=pl.col("ts").min(),
        last_event_at=pl.col("ts").max(),
        fullness=pl.col("fullness").sum(),
        first_rank=pl.col("rank").min(),
        last_rank=pl.col("rank").max(),
    )
    return fragments.update(totals, on="fragment_id")


def _together(
    change: Callable[[pl.Series], pl.Series], frame: pl.DataFrame, names: Sequence[str]
) -> list[pl.Series]:
    """Changes some columns as one, since each call of the redactor has a fixed cost."""
    changed = change(pl.concat([frame[name] for name in names], rechunk=True))
    return [changed.slice(place * frame.height, frame.height).alias(name) for place, name in enumerate(names)]


def _frame(fragments: Sequence[dict[str, Any]]) -> pl.DataFrame:
    if not fragments:
        return pl.DataFrame(schema=FRAGMENTS)
    as_encoded = {name: pl.Int64 if kind == pl.Datetime else kind for name, kind in FRAGMENTS.items()}
    return pl.read_ndjson(_encoder.encode_lines(fragments), schema=as_encoded).cast(FRAGMENTS).rechunk()


def _measure(events: pl.DataFrame) -> pl.DataFrame:
    """Fills in defaults and the features that need the whole text, then truncates requests."""
    request = pl.when(pl.col("author").is_in(REQUESTERS)).then("text")
    facts = ("model", "exit_code", "status", "input_tokens", "output_tokens")
    events = events.with_columns(
        pl.col("thread").fill_null(MAIN_THREAD),
        pl.col("global_key").fill_null(False),
        pl.when(pl.col("cost_usd").is_finite()).then("cost_usd"),
        pl.when(pl.col("kind") == "message").then(pl.col("attachments").fill_null(0)).alias("attachments"),
        *(
            pl.when(pl.col("kind") == "call").then(pl.col(name).fill_null(False)).alias(name)
            for name in ("is_shell", "is_poll", "malformed_arguments")
        ),
        text_length=request.str.len_chars(),
        text_bytes=request.str.len_bytes(),
        text_lines=request.str.count_matches(r"\S[^\n]*"),
        text_steps=request.str.count_matches(_STEP),
        text_has_code=request.str.contains(_CODE),
        fullness=pl.sum_horizontal(
            1,
            "output_length",
            *(pl.col(name).str.len_bytes() for name in ("text", "command", "arguments")),
            *(pl.col(name).is_not_null() for name in facts),
        ),
    ).cast(EVENTS)
    long = (events["text_length"] > sum(truncation.HUMAN_TEXT)).arg_true()
    clipped = [truncation.clip(text, truncation.HUMAN_TEXT) for text in events["text"].gather(long)]
    return events.with_columns(events["text"].scatter(long, clipped)) if clipped else events
