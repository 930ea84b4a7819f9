"""Turns sessions into the lake's rows: measures, truncates and redacts their text."""

import hashlib
from typing import Any

import msgspec
import polars as pl
from msgspec.structs import asdict, force_setattr

from netlift.lake.tables import EVENTS, FRAGMENTS
from netlift.landing.attribution import find_account, find_project
from netlift.landing.mentions import TEXTS, Mentions, find_mentions
from netlift.landing.python_syntax import has_syntax_error
from netlift.privacy import truncation
from netlift.privacy.redaction import Redactor
from netlift.records import MAIN_THREAD, Call, Session

_encoder = msgspec.json.Encoder(order="deterministic")

# Text up to this length is never truncated.
_SHORT = sum(truncation.TOOL_OUTPUT)
# The authors of requests. A harness's message has text only if it passes one on.
_REQUESTERS = ("human", "harness", "parent")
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


class Batch:
    """Sessions waiting to be written as one part. Long text is truncated as it is added."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._fragments: list[dict[str, Any]] = []
        self._events = bytearray()
        self._event_counts: list[int] = []
        self._output_lengths: list[int | None] = []
        self._syntax_errors: dict[int, bool] = {}
        self._mentions = Mentions()
        self._salt = redactor.version

    def __len__(self) -> int:
        return len(self._fragments)

    @property
    def size(self) -> int:
        """About how many bytes are held."""
        return len(self._events) + 1000 * len(self._fragments)

    def add(self, session: Session, source: str, file_key: str) -> None:
        """Adds a session. Its events are truncated in place, since copying them is too slow."""
        account = find_account(session)
        known = find_mentions(session, account)
        for place, event in enumerate(session.events, len(self._output_lengths)):
            if type(event) is Call:
                if (event.content is not None or event.command) and (
                    has_error := has_syntax_error(event)
                ) is not None:
                    self._syntax_errors[place] = has_error
                self._output_lengths.append(_clip_call(event))
            else:
                self._output_lengths.append(None)
                # A request is clipped once it has been measured.
                text = event.text  # type: ignore[union-attr]
                if text and len(text) > _SHORT and getattr(event, "author", None) not in _REQUESTERS:
                    force_setattr(event, "text", truncation.clip(text, truncation.AGENT_TEXT))
        events = _encoder.encode_lines(session.events)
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
        self._events += events
        self._event_counts.append(len(session.events))

    def fragments(self) -> pl.DataFrame:
        """One redacted row per session added, in order. What depends on the events is still NULL."""
        self._mentions.describe(self._fragments, self._redactor.pseudonyms)
        frame = _parse(_encoder.encode_lines(self._fragments), FRAGMENTS)
        names = ("session_id", "model", "task_id", "task_type", "source", "project", "harness_version")
        absorbed = frame["absorbs"].explode().drop_nulls().unique()
        safe = self._redactor.names(absorbed)
        if not safe.equals(absorbed):
            frame = frame.with_columns(pl.col("absorbs").list.eval(pl.element().replace(absorbed, safe)))
        return frame.with_columns(
            *(self._redactor.names(frame[name]) for name in names),
            *(
                self._redactor.documents(frame[name], named_values=name in ("features", "components"))
                for name in _DOCUMENTS
            ),
        )

    def events(self, fragments: pl.DataFrame, keep: pl.Series) -> pl.DataFrame:
        """The redacted events of those rows of `fragments` that are to be kept."""
        places = (
            pl.DataFrame({"count": self._event_counts}).with_row_index("owner").filter(pl.col("count") > 0)
        )
        places = places.select("owner", ordinal=pl.int_ranges("count")).explode("ordinal")
        frame = _parse(bytes(self._events), EVENTS).with_columns(
            *fragments.select("session_id", "fragment_id")[places["owner"]],
            places["ordinal"],
            pl.Series("output_length", self._output_lengths, dtype=pl.Int64),
        )
        if errors := self._syntax_errors:
            frame = frame.with_columns(frame["syntax_error"].scatter(list(errors), list(errors.values())))
        kept = keep.gather(places["owner"])
        frame, owners = _measure(frame.filter(kept)), places["owner"].filter(kept)
        frame = frame.with_columns(
            *(self._mentions.replace(self._redactor.text(frame[name]), owners) for name in TEXTS),
            *(self._redactor.names(frame[name]) for name in _EVENT_NAMES),
        )
        return frame.with_columns(truncation.trim(pl.col(name)).alias(name) for name in TEXTS)


def with_event_totals(fragments: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    totals = events.group_by("fragment_id").agg(
        first_event_at=pl.col("ts").min(),
        last_event_at=pl.col("ts").max(),
        fullness=pl.col("fullness").sum(),
        first_rank=pl.col("rank").min(),
        last_rank=pl.col("rank").max(),
    )
    return fragments.update(totals, on="fragment_id")


def _clip_call(call: Call) -> int | None:
    """Clips a call's text, and returns the length that its output had."""
    output = call.output
    if output and len(output) > _SHORT:
        force_setattr(
            call,
            "output",
            truncation.clip(output, truncation.SHELL_OUTPUT if call.is_shell else truncation.TOOL_OUTPUT),
        )
    if call.command and len(call.command) > _SHORT:
        force_setattr(call, "command", truncation.clip(call.command, truncation.COMMAND))
    if call.arguments and len(call.arguments) > _SHORT:
        force_setattr(call, "arguments", truncation.clip(call.arguments, truncation.ARGUMENTS))
    if call.path:
        force_setattr(call, "path", truncation.clip(call.path, truncation.ARGUMENTS))
    if call.content is not None:
        force_setattr(call, "content", None)
    return None if output is None else len(output)


def _parse(lines: bytes, schema: pl.Schema) -> pl.DataFrame:
    if not lines:
        return pl.DataFrame(schema=schema)
    as_encoded = {name: pl.Int64 if kind == pl.Datetime else kind for name, kind in schema.items()}
    return pl.read_ndjson(lines, schema=as_encoded).cast(schema)


def _measure(events: pl.DataFrame) -> pl.DataFrame:
    """Fills in defaults and the features that need the whole text, then truncates requests."""
    request = pl.when(pl.col("author").is_in(_REQUESTERS)).then("text")
    facts = ("model", "exit_code", "status", "input_tokens", "output_tokens")
    events = events.with_columns(
        pl.col("thread").fill_null(MAIN_THREAD),
        pl.col("global_key").fill_null(False),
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
