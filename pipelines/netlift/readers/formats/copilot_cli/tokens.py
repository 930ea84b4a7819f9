"""Gives Copilot CLI's replies the tokens that its log states only as totals."""

from netlift.readers.conversation.usage import Usage, inclusive_usage, with_usage
from netlift.records import Message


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
        total = inclusive_usage(*self.totals)
        unstated = max(self.totals[1] - sum(reply.output_tokens or 0 for reply in replies), 0)
        counts = (total.input_tokens or 0, unstated, *self.totals[2:])
        for index, reply in enumerate(replies):
            sent, written, read, stored = ((count + index) // len(replies) for count in counts)
            with_usage(reply, Usage(sent, written + (reply.output_tokens or 0), read, stored))
