"""What a Codex rollout repeats: history from a parent or another agent, and token counts."""

import re
from collections import Counter

from msgspec.structs import astuple

from netlift.readers.conversation.usage import Usage
from netlift.readers.decoding.values import as_time
from netlift.readers.formats.codex.schema import Counts, Item, Line, TokenInfo

_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
_SPAWNED = "You are the newly spawned agent"
_IMPORTED = "external-import-"
# A replay is written at once. Without ids that tell the time, the first pause ends it.
_REPLAY_PAUSE = 500_000


class Replay:
    """Detects the records that a thread copied from its parent, or imported from another agent."""

    def __init__(self, thread_id: str, created_at: int | None, *, inherits: bool) -> None:
        self.active = False
        self._id = thread_id
        self._created_at = created_at
        self._inherits = inherits
        self._imported = self._by_id = False
        self._written: int | None = None

    def open(self, parent_header: Line) -> None:
        """The parent's header opens a copy of its history, with new timestamps."""
        self.active = self._inherits = True
        self._written = as_time(parent_header.timestamp)

    def covers(self, line: Line, item: Item) -> bool:
        if item.turn_id:
            self._imported = item.turn_id.startswith(_IMPORTED)
        if self._imported or not self._inherits:
            return self._imported
        if item.turn_id and _UUID7.match(item.turn_id) and _UUID7.match(self._id):
            self._by_id = True
            self.active = item.turn_id[:13] < self._id[:13]
        elif self.active and not self._by_id and (ts := as_time(line.timestamp)) is not None:
            self.active = ts - (self._written or ts) < _REPLAY_PAUSE
            self._written = ts
        if self.active and type(item.output) is str and item.output.startswith(_SPAWNED):
            self.active = False
            return True
        # Some copies keep their timestamps, which are then older than the thread.
        return self.active or 0 < (as_time(line.timestamp) or 0) < (self._created_at or 0)


class Tokens:
    """Counts each request once. Most have a running count and a record; a compaction has only a record."""

    def __init__(self) -> None:
        self._total = Counts()
        self._responses: set[str] = set()
        # Above 0 where records await their running count, and below where counts await their record.
        self._unpaired: Counter[tuple[int | None, int | None]] = Counter()

    def skip(self, info: TokenInfo) -> None:
        self._total = info.total_token_usage or self._total

    def from_count(self, info: TokenInfo) -> Usage | None:
        total, before = info.total_token_usage, self._total
        if total == before:
            return None
        self._total = total or before
        used = info.last_token_usage
        if used is None and total:
            pairs = zip(astuple(total), astuple(before), strict=True)
            used = Counts(*(now and max(now - (then or 0), 0) for now, then in pairs))
        return self._once(used, -1) if used else None

    def from_record(self, used: Counts, response: str | None) -> Usage | None:
        if response in self._responses:
            return None
        if response:
            self._responses.add(response)
        return self._once(used, 1)

    def _once(self, used: Counts, side: int) -> Usage | None:
        size = used.input_tokens, used.output_tokens
        self._unpaired[size] += side
        if self._unpaired[size] * side <= 0:
            return None
        cached = (used.cached_input_tokens or 0) + (used.cache_write_input_tokens or 0)
        sent = used.input_tokens and max(used.input_tokens - cached, 0)
        return Usage(sent, used.output_tokens, used.cached_input_tokens, used.cache_write_input_tokens)
