"""Gives Copilot CLI's replies the tokens that its log states only as totals."""

from msgspec.structs import astuple

from netlift.readers.conversation import chat
from netlift.readers.conversation.timeline import amend
from netlift.records import Message

_FIELDS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


class Bill:
    """One model's tokens. A reply states only its output; the rest comes in receipts, or at shutdown."""

    def __init__(self) -> None:
        self.replies: list[Message] = []
        self.totals = [0, 0, 0, 0]
        self.covered = 0
        # The figures of the latest shutdown, with its count of requests last.
        self._stated = [0, 0, 0, 0, 0]

    def add(self, counts: list[int]) -> None:
        self.totals = [total + count for total, count in zip(self.totals, counts, strict=False)]
        self.covered = len(self.replies)

    def add_shutdown(self, stated: list[int]) -> None:
        """Some versions start again from 0 on resuming, and others count on. The replies tell which."""
        since = self.replies[self.covered :]
        gains = [new - old for new, old in zip(stated, self._stated, strict=True)]
        counts_on = (
            min(gains) >= 0
            and gains[1] >= sum(reply.output_tokens or 0 for reply in since)
            and (gains[4] >= len(since) or not stated[4])
        )
        self._stated = stated
        self.add(gains if counts_on else stated)

    def share_out(self, replies: list[Message]) -> None:
        """Evenly, since all of it on one reply would be priced as one very long prompt."""
        sent, written, read, stored = astuple(chat.inclusive_usage(*self.totals))[:4]
        unstated = max(written - sum(reply.output_tokens or 0 for reply in replies), 0)
        for index, reply in enumerate(replies):
            shares = [(total + index) // len(replies) for total in (sent, unstated, read, stored)]
            shares[1] += reply.output_tokens or 0
            amend(reply, **dict(zip(_FIELDS, shares, strict=True)))
