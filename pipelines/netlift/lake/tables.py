"""The columns of the lake's tables of facts. A later format version may add columns, and never drops one."""

import polars as pl
from polars.datatypes import DataType, DataTypeClass


def schema_of(columns: dict[str, DataType | DataTypeClass]) -> pl.Schema:
    return pl.Schema(columns)


# One row per fragment of a session. `fragment_id` is a hash of its content, so a copy has the same id.
# `events_part` is the part that holds its events. Fragments with an id in `absorbs` join its session.
# `fullness` scores how complete it is: of two equally new copies, the higher score wins.
FRAGMENTS = schema_of(
    {
        "session_id": pl.String,
        "fragment_id": pl.Int64,
        "events_part": pl.String,
        "absorbs": pl.List(pl.String),
        "roots": pl.List(pl.String),
        "takes_over": pl.String,
        "withdrawn": pl.List(pl.String),
        "inner_spans": pl.List(pl.Struct({"span": pl.String, "within": pl.String})),
        "harness_version": pl.String,
        "unknown_records": pl.Int64,
        "file_key": pl.String,
        "source": pl.String,
        "source_format": pl.String,
        "user_key": pl.String,
        # The user is the account in a path, and was not declared.
        "user_is_inferred": pl.Boolean,
        # The `user_key` of the account in a path, even if the user has another id. Erasure goes by both.
        "account_key": pl.String,
        # The people that were replaced in its text, as keyed hashes. See `privacy.hashed_people`.
        "people": pl.String,
        "project": pl.String,
        # Where the project was not declared, pseudonyms: of its name, of its remote, of its folder if that
        # is in a repository, and, without a remote, of the paths and then the names of the folders above.
        "name_key": pl.String,
        "remote_key": pl.String,
        "folder_key": pl.String,
        "parent_keys": pl.List(pl.String),
        "started_at": pl.Datetime("us"),
        "updated_at": pl.Datetime("us"),
        "first_event_at": pl.Datetime("us"),
        "last_event_at": pl.Datetime("us"),
        "first_rank": pl.Int64,
        "last_rank": pl.Int64,
        "fullness": pl.Int64,
        "consent": pl.Boolean,
        "model": pl.String,
        "components": pl.String,
        "assignments": pl.String,
        "task_id": pl.String,
        "task_type": pl.String,
        "complexity": pl.String,
        "features": pl.String,
        "tools": pl.String,
        "success": pl.Boolean,
        "cost_usd": pl.Float64,
        "input_tokens": pl.Int64,
        "output_tokens": pl.Int64,
        "cache_read_tokens": pl.Int64,
        "cache_write_tokens": pl.Int64,
        "cache_write_1h_tokens": pl.Int64,
        "turn_total": pl.Int64,
        "tool_call_total": pl.Int64,
        "shell_call_total": pl.Int64,
        "shows_feedback": pl.Boolean,
        "shows_interruptions": pl.Boolean,
        "shows_calls": pl.Boolean,
        "pre_extracted": pl.Boolean,
    }
)

# One row per event of a fragment; `ordinal` is its place there.
EVENTS = schema_of(
    {
        "session_id": pl.String,
        "fragment_id": pl.Int64,
        "ordinal": pl.Int64,
        "fullness": pl.Int64,
        "key": pl.String,
        "global_key": pl.Boolean,
        "replay_key": pl.String,
        "span": pl.String,
        "outer_span": pl.String,
        "rank": pl.Int64,
        "position": pl.Int64,
        "kind": pl.String,
        "turn": pl.Int64,
        "ts": pl.Datetime("us"),
        "thread": pl.String,
        "model": pl.String,
        "author": pl.String,
        "text": pl.String,
        "text_length": pl.Int64,
        "text_bytes": pl.Int64,
        "text_lines": pl.Int64,
        "text_steps": pl.Int64,
        "text_has_code": pl.Boolean,
        "attachments": pl.Int64,
        "input_tokens": pl.Int64,
        "output_tokens": pl.Int64,
        "cache_read_tokens": pl.Int64,
        "cache_write_tokens": pl.Int64,
        "cache_write_1h_tokens": pl.Int64,
        "service_tier": pl.String,
        "cost_usd": pl.Float64,
        "subagent": pl.String,
        "tool": pl.String,
        "is_shell": pl.Boolean,
        "is_poll": pl.Boolean,
        "command": pl.String,
        "arguments": pl.String,
        "malformed_arguments": pl.Boolean,
        "exit_code": pl.Int64,
        "status": pl.String,
        "output": pl.String,
        "output_length": pl.Int64,
        "path": pl.String,
        "syntax_error": pl.Boolean,
        "mark": pl.String,
        "value": pl.String,
        "polarity": pl.Int64,
        # With `privacy.keep_text: false`, the features derived from the deleted text, as JSON.
        "residue": pl.String,
    }
)

# One row each time that a file is read; the last one for a `file_key` is current.
FILES = schema_of(
    {
        "file_key": pl.String,
        "stamp": pl.String,
        "read_again_at": pl.Datetime("us"),
        "source": pl.String,
        "file": pl.String,
        "source_format": pl.String,
        "status": pl.String,
        "records": pl.Int64,
        "sessions": pl.Int64,
        "duplicates": pl.Int64,
        "rejected": pl.Int64,
        "pending": pl.Int64,
        "ignored": pl.Int64,
        "ignored_types": pl.String,
        "without_consent": pl.Int64,
        "in_last_run": pl.Boolean,
        "run_id": pl.String,
    }
)

# The `files` table's other columns: the fragments that a file keeps in the lake. `current` are those of its
# last reading, and `history` those of content that it no longer has. `replaced` and `recipe_changed` are
# read at the end of the land step, which removes the fragments that no file holds any more.
# `recipe` is a digest of the settings that the file was read with.
HOLDINGS = schema_of(
    {
        "file_key": pl.String,
        "size": pl.Int64,
        "fingerprint": pl.String,
        "recipe": pl.String,
        "recipe_changed": pl.Boolean,
        "current": pl.List(pl.Int64),
        "history": pl.List(pl.Int64),
        "replaced": pl.List(pl.Int64),
        # Rejected lines that an earlier reading did not reject. What it made of them stays in `current`.
        "stored_lines": pl.List(pl.Int64),
        # Where a session is named after the file: a pseudonym of that name, what is appended to it to keep
        # it apart from other files' sessions, and a hash of each event.
        "name_key": pl.String,
        "name_suffix": pl.String,
        "event_digests": pl.List(pl.Int64),
    }
)

# One row per session that any record denied consent for, by a pseudonym of its id.
REFUSALS = schema_of({"session_key": pl.String})

# Forgotten users, by a pseudonym of their `user_key`, with each reading of a file and each side table that
# held them.
ERASURES = schema_of(
    {"erased_key": pl.String, "file_key": pl.String, "run_id": pl.String, "side_table": pl.String}
)

# Pseudonyms of the expired sessions and users that side tables name.
EXPIRED = schema_of({"unit_key": pl.String})

# One row per row of a side table. It has a `session_id` or a `user_key`, never both.
SIDE_ROWS = schema_of(
    {
        "file": pl.String,
        "session_id": pl.String,
        "user_key": pl.String,
        # For a user's id with capitals: its keys as typed and in lower case. `user_key` is one of the two.
        "typed_key": pl.String,
        "lower_key": pl.String,
        "is_address": pl.Boolean,
        "experiment": pl.String,
        "component": pl.String,
        "arm": pl.String,
        "unit": pl.String,
        "split": pl.String,
        "propensity": pl.Float64,
        "assigned_at": pl.Datetime("us"),
        "success": pl.Boolean,
        "features": pl.String,
        # A JSON object from each of the workspace's own metrics to its value, or null.
        "metrics": pl.String,
    }
)

REJECTS = schema_of({"file_key": pl.String, "run_id": pl.String, "line": pl.Int64, "reason": pl.String})

# One row per message and classifier. `digest` is a hash of what the classifier saw.
LABELS = schema_of(
    {
        "session_id": pl.String,
        "key": pl.String,
        "digest": pl.String,
        "classifier": pl.String,
        "language": pl.String,
        "covered": pl.Boolean,
        "labels": pl.List(pl.Struct({"label": pl.String, "confidence": pl.Float64, "rule": pl.String})),
    }
)

# One row per question that the language model was asked about a session. `digest` is a salted hash of what
# it read, and `shape` a hash of the steps without their words. `is_yes` is NULL if it refused.
ANSWERS = schema_of(
    {
        "session_id": pl.String,
        "question_key": pl.String,
        "digest": pl.String,
        "shape": pl.String,
        "is_yes": pl.Boolean,
        "evidence": pl.String,
        "answered_at": pl.Datetime("us"),
    }
)

# A row for each follow-up message of a session that `netlift review` drew, and another each time that it is
# labelled. No text is kept: `key` finds the message, and `text_length` tells whether it is still the same.
# `place` is the session's in its draw, and `probability` its chance in that draw, which was made among the
# sessions of its `stratum` that started from `frame_start` to `frame_end`.
REVIEWS = schema_of(
    {
        "session_id": pl.String,
        "key": pl.String,
        "text_length": pl.Int64,
        "id": pl.String,
        "drawn_at": pl.Datetime("us"),
        "draw_size": pl.Int64,
        "place": pl.Int64,
        "stratum": pl.String,
        "probability": pl.Float64,
        "started_at": pl.Datetime("us"),
        "frame_start": pl.Datetime("us"),
        "frame_end": pl.Datetime("us"),
        "labels": pl.List(pl.String),
        "reviewer": pl.String,
        "reviewed_at": pl.Datetime("us"),
    }
)
