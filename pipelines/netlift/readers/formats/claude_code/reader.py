"""Claude Code transcripts: sorts each line into its session and thread."""

import hashlib
from collections.abc import Iterator, Set
from operator import attrgetter
from typing import Any

import msgspec

from netlift.parsing.fields import FieldError
from netlift.parsing.times import parse_time
from netlift.readers.decoding.limits import TOO_DEEP
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.pruning import pruned
from netlift.readers.decoding.values import as_name, digest
from netlift.readers.formats.claude_code.schema import Block, Line
from netlift.readers.formats.claude_code.thread import Thread
from netlift.records import MAIN_THREAD, Session

NAME = "claude-code"

_SIGNATURES = (
    {"type", "sessionId", "uuid"},
    {"type", "sessionId", "message"},
    {"type", "sessionId", "operation"},
    {"type", "summary", "leafUuid"},
    {"type", "messageId", "snapshot"},
)
# Types that hold no message or call.
_BOOKKEEPING = frozenset(
    (
        "agent-color", "agent-name", "agent-setting", "ai-title", "attachment", "attribution-snapshot",
        "bridge-session", "content-replacement", "cost-state", "custom-title", "file-history-delta",
        "file-history-snapshot", "last-prompt", "mode", "permission-mode", "pr-link", "progress",
        "queue-operation", "saved_hook_context", "summary", "system", "tag", "task-summary", "worktree-state",
    )
)  # fmt: skip
_BLOCKS = ("text", "tool_use", "thinking", "redacted_thinking", "server_tool_use", "advisor_tool_result")


class _Transcript:
    """The lines of one session in one file."""

    def __init__(self, first_line: int, *, always_human: bool) -> None:
        self.always_human = always_human
        self.version: str | None = None
        # The first record of the conversation, and of what is left of it after each compaction.
        self.roots: list[str] = []
        self.in_background = False
        self.first_line = first_line
        self.threads: dict[str, Thread] = {}
        self.seen: set[str] = set()
        self.folder: str | None = None
        self.branch: str | None = None

    def add(self, line: Line, thread: str, *, named_by_harness: bool) -> None:
        ts = parse_time(line.timestamp, "timestamp")
        key = line.uuid or hashlib.blake2b(msgspec.json.encode(line), digest_size=16).hexdigest()
        if key in self.seen:
            return
        self.seen.add(key)
        if not self.folder:
            self.folder, self.branch = line.cwd, line.git_branch
        self.version = as_name(line.version) or self.version
        if thread == MAIN_THREAD and line.uuid and (line.is_compact_summary or not self.roots):
            self.in_background |= not self.roots and line.session_kind == "bg"
            self.roots.append(digest(line.uuid))
        if thread not in self.threads:
            self.threads[thread] = Thread(
                thread, named_by_harness=named_by_harness, always_human=self.always_human
            )
        self.threads[thread].add(line, key, ts)

    def session(self, session_id: str) -> Session:
        events = [event for thread in self.threads.values() for event in thread.finish()]
        events.sort(key=attrgetter("rank", "position"))
        main = self.threads.get(MAIN_THREAD)
        # A sub-agent's file, without its parent's, cannot show what the person did.
        attended = main is not None and (main.typed_in or not main.scripted)
        return Session(
            session_id=session_id,
            source_format=NAME,
            events=tuple(events),
            line=self.first_line,
            folder=self.folder,
            branch=self.branch,
            components={"harness": NAME},
            harness_version=self.version,
            # Sending a session to the background copies it under a new id.
            roots=tuple(self.roots[self.in_background :]),
            takes_over=self.roots[0] if self.in_background else None,
            shows_feedback=attended,
            shows_interruptions=attended,
            shows_calls=True,
        )


def _claims(keys: Set[str]) -> bool:
    return any(signature <= keys for signature in _SIGNATURES)


def _read(log: Log) -> Iterator[Session]:
    transcripts: dict[str, _Transcript] = {}
    sidechains: dict[str | None, str] = {}
    for number, outer in log.records(Line, _repair):
        line, agent, thread = outer, outer.agent_id, MAIN_THREAD
        if outer.is_sidechain or (agent and outer.is_sidechain is None):
            # Older versions name no agent, so a thread is known by the first line of its chain.
            thread = agent or sidechains.get(outer.parent_uuid) or outer.uuid or "sidechain"
            if outer.uuid and not agent:
                sidechains[outer.uuid] = thread
        if outer.data and outer.data.type == "agent_progress" and isinstance(outer.data.message, Line):
            line, agent = outer.data.message, outer.data.agent_id
            line.timestamp = line.timestamp or outer.timestamp
            thread = agent or "sidechain"
        if not _holds_events(line):
            (log.ignore if line.type in _BOOKKEEPING else log.unknown)(line.type)
        elif not outer.session_id:
            log.reject(number, "sessionId is missing")
        elif line.type in ("user", "assistant") and line.message is None:
            log.reject(number, "message is missing")
        else:
            transcript = transcripts.get(outer.session_id) or _Transcript(
                number, always_human=log.source.user_role == "human"
            )
            if line.type == "assistant" and line.message and isinstance(blocks := line.message.content, list):
                for block in blocks:
                    if isinstance(block, Block) and block.type not in _BLOCKS:
                        log.unknown(f"block:{block.type}")
            try:
                transcript.add(line, thread, named_by_harness=thread == agent)
            except FieldError as error:
                log.reject(number, str(error))
            except RecursionError:
                log.reject(number, TOO_DEEP)
            else:
                transcripts[outer.session_id] = transcript
    for session_id, transcript in transcripts.items():
        if (session := transcript.session(session_id)).events:
            yield session


def _holds_events(line: Line) -> bool:
    if line.type == "attachment":
        return line.attachment is not None and line.attachment.type == "queued_command"
    return line.type in ("user", "assistant") or (line.type == "system" and line.subtype == "api_error")


def _repair(fields: dict[str, Any]) -> Line | None:
    """Repairs a line that does not fit. An ignored type may use a known field's name for anything."""
    kind = fields.get("type")
    inner = fields.get("data") or fields.get("attachment")
    wanted = isinstance(inner, dict) and inner.get("type") in ("agent_progress", "queued_command")
    if isinstance(kind, str) and kind not in ("user", "assistant") and not wanted:
        return Line(kind)
    # A line that only spells its counts another way is read, and one that would lose a part is rejected.
    lost: list[str] = []
    line: Line | None = pruned(fields, Line, lost.append)
    return None if lost else line


FORMATS = (Format(NAME, _claims, _read, order=10, version=0),)
