"""The records that a reader extracts from a log. They hold facts; signals are derived later.

A `Session` is one fragment of a session. Fragments with the same id are merged later, so a reader
needs no knowledge of other files. Text is raw here; landing truncates and redacts it.
Every time is an integer count of microseconds since 1970, in UTC.
"""

from typing import Literal

from msgspec import Struct

MAIN_THREAD = "main"
# About the finest step of a random number between 0 and 1. No arm is drawn with a smaller chance.
MIN_PROPENSITY = 1e-15

Author = Literal["human", "agent", "harness", "parent"]
CallStatus = Literal["ok", "failed", "timeout", "declined", "cancelled"]
Complexity = Literal["low", "medium", "high"]
Feature = float | str | bool


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind", gc=False):
    """Something that happened in a session."""

    # The log record that holds the event. Copies of a record share its key, and one copy is kept:
    # the later `updated_at`, then the longer one, then the lower `rank`, then a hash of the content.
    key: str
    # Events sort by (rank, position). A rank means the same in every fragment of the session:
    # the turn number, or a time that never goes back. A position only orders events of one rank.
    rank: int
    position: int
    ts: int | None = None
    # Given only where the log numbers its turns. Otherwise each human message starts one.
    turn: int | None = None
    thread: str = MAIN_THREAD
    model: str | None = None
    # The key is unique across sessions, so the same key in another session is copied history.
    global_key: bool = False
    # Equal in a sub-agent's replay of the event, where the key is not. One thread's copy is kept.
    replay_key: str | None = None
    # In traces: the span or trace that is the event's own, and the nearest span around it that the file
    # lacks. With these, files that are read apart give what one file would.
    span: str | None = None
    outer_span: str | None = None


class Message(Event, frozen=True, kw_only=True, tag="message"):
    """A message. Only text that a person typed has the author `human`. `text` is None if not captured.

    A `harness` message has text only if it passes on a request: a slash command, a plan or a script's prompt.
    """

    author: Author
    text: str | None = None
    attachments: int = 0
    # Input tokens exclude the cached ones.
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    # Those of `cache_write_tokens` that are kept for an hour, at a higher price.
    cache_write_1h_tokens: int | None = None
    # As the provider names it, such as fast, priority, flex or batch.
    service_tier: str | None = None
    # What the log says that this one call to the model cost.
    cost_usd: float | None = None


class Call(Event, frozen=True, kw_only=True, tag="call"):
    """A tool call with its result. With neither `exit_code` nor `status`, the result is unknown."""

    tool: str
    is_shell: bool = False
    command: str | None = None
    # JSON text, for calls that are not shell commands.
    arguments: str | None = None
    malformed_arguments: bool = False
    exit_code: int | None = None
    # The status that the harness reported.
    status: CallStatus | None = None
    output: str | None = None
    # It only waits on an earlier command, which carries the result.
    is_poll: bool = False
    # The file that the call acts on, and its content if the call writes it whole.
    path: str | None = None
    content: str | None = None
    # The thread of the sub-agent that the call started. If it is missing, the session's cost is partial.
    subagent: str | None = None


class Mark(Event, frozen=True, kw_only=True, tag="mark"):
    """An event that is neither a message nor a call.

    button        `value` is up or down, and judges the reply before it
    state         `value` is the harness's state, such as SUCCESS
    signal        `value` is a signal type that the sender extracted; `turn` is the judged reply's
    interruption  the user stopped the agent
    api_error     the model's provider failed
    """

    mark: Literal["button", "state", "signal", "interruption", "api_error"]
    value: str | None = None
    text: str | None = None
    polarity: int | None = None
    exit_code: int | None = None
    tool: str | None = None


class Assignment(Struct, frozen=True, kw_only=True):
    """The arm of one component that a unit was given."""

    arm: str
    component: str = "model"
    experiment: str | None = None
    unit: Literal["user", "session"] | None = None
    split: dict[str, float] | None = None
    propensity: float | None = None


class InnerSpan(Struct, frozen=True, gc=False):
    """A span with no event of its own, inside the span of a tool or a model."""

    span: str
    within: str


class Session(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One fragment of a session."""

    session_id: str
    source_format: str
    events: tuple[Message | Call | Mark, ...] = ()
    line: int | None = None
    namespace: str | None = None
    # Ids under which other files may hold parts of this session, such as a trace whose spans there did
    # not name the conversation.
    absorbs: tuple[str, ...] = ()
    # A session that goes on under a new id joins the one that has its `takes_over` among its `roots`.
    roots: tuple[str, ...] = ()
    takes_over: str | None = None
    # Keys of events that an earlier copy may hold, and that the log has since taken back.
    withdrawn: tuple[str, ...] = ()
    inner_spans: tuple[InnerSpan, ...] = ()
    # The version of the program that wrote the log, and how many records had a type unknown to the reader.
    harness_version: str | None = None
    unknown_records: int = 0
    user_id: str | None = None
    # Declared by the log. Without it, the project comes from `remote` and `folder`.
    project: str | None = None
    # The folder in which the session started, with its git remote and branch, as the log spells them.
    # Landing finds the person and the project in these, so a reader only hands them over.
    folder: str | None = None
    remote: str | None = None
    branch: str | None = None
    # The SHA-256 of the folder's path, from a log that has nothing else of it.
    folder_hash: str | None = None
    # The person's name, which is only used to remove it from the text.
    user_name: str | None = None
    started_at: int | None = None
    updated_at: int | None = None
    # Declared for the whole session. Without it, the first model that answered is used.
    model: str | None = None
    components: dict[str, str] = {}
    assignments: tuple[Assignment, ...] = ()
    task_id: str | None = None
    task_type: str | None = None
    complexity: Complexity | None = None
    features: dict[str, Feature] = {}
    tools: tuple[str, ...] = ()
    success: bool | None = None
    consent: bool | None = None
    # Totals, given only where the events do not carry them.
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cache_write_1h_tokens: int | None = None
    turn_total: int | None = None
    tool_call_total: int | None = None
    shell_call_total: int | None = None
    # What this source records. A metric is NULL where the source does not record its events.
    shows_feedback: bool = False
    shows_interruptions: bool = False
    shows_calls: bool = False
    pre_extracted: bool = False


class Reject(Struct, frozen=True):
    """A record that could not be read. The reason quotes none of the record's text."""

    line: int | None
    reason: str


class Account(Struct, kw_only=True):
    """One file's record counts: read, pending, ignored and rejected. Filled in as the file is read."""

    # None when no reader claimed the file.
    source_format: str | None = None
    records: int = 0
    # A half-written last record, which a later landing will find complete.
    pending: int = 0
    # Records of types that hold nothing for netlift, counted by type.
    ignored: dict[str, int] = {}
    rejects: list[Reject] = []
    # False if the reader gave up before the end.
    is_whole: bool = True
    # Of a session that is named after the file. They tell its copies from other files of that name.
    event_digests: list[int] = []
