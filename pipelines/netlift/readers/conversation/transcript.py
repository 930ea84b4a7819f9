"""Builds the events of a conversation that a log holds whole, as one list of messages."""

from zlib import crc32

from netlift.readers.conversation import calls, harness_text
from netlift.readers.conversation.chat import ChatMessage
from netlift.readers.conversation.pending import PendingCalls
from netlift.readers.conversation.tool_parts import ToolRequest, ToolResult
from netlift.readers.conversation.usage import Usage, with_usage
from netlift.records import MAIN_THREAD, Author, Call, Mark, Message


class Transcript:
    """Takes messages in order. A longer copy of the list gives the same keys, and so merges."""

    def __init__(self, user: Author, rank: int = 0, thread: str = MAIN_THREAD) -> None:
        self.events: list[Message | Call | Mark] = []
        self.prompts = 0
        self.thread = thread
        self._user = user
        self.rank = rank
        self._waiting: list[tuple[str | None, Call]] = []
        self._answered = False
        self._pending = PendingCalls()

    def finish(self) -> list[Message | Call | Mark]:
        """The events, once the last message has been added."""
        return self._pending.expand(self.events)

    def add(
        self, number: int, chat_message: ChatMessage, ts: int | None = None, model: str | None = None,
        used: Usage | None = None,
    ) -> None:  # fmt: skip
        text = chat_message.text
        if chat_message.role == "assistant":
            if self._answered:
                # An id can come again, and a call of an earlier round that had no result gets none now.
                self._waiting.clear()
                self._answered = False
            if text or used or not chat_message.requests:
                self._reply(number, text, ts, model, used)
            for request in chat_message.requests:
                self.call(number, request, ts, model)
        for result in chat_message.results:
            self.result(result)
            if result.failed and (words := harness_text.refusal_text(result.output or "")):
                text = f"{words}\n\n{text}" if text else words
        if chat_message.role == "assistant":
            # The provider ran these tools in the midst of the reply, whose other calls still wait.
            self._answered = False
        if chat_message.role == "user" and (text or chat_message.attachments or not chat_message.results):
            self._prompt(number, text, chat_message, ts)

    def _key(self, number: int, text: str | None) -> str:
        # The text is in the key, since a record that continues another numbers its messages from 0 again.
        return f"{self.thread}:{number}:{crc32(text[:200].encode()) if text else 0:x}"

    def _reply(
        self, number: int, text: str | None, ts: int | None, model: str | None, used: Usage | None
    ) -> None:
        message = Message(
            key=self._key(number, text), rank=self.rank, position=len(self.events), ts=ts,
            thread=self.thread, model=model, author="agent", text=text,
        )  # fmt: skip
        self.events += with_usage(message, used)

    def _prompt(self, number: int, text: str | None, message: ChatMessage, ts: int | None) -> None:
        self._answered = True
        key, position = self._key(number, text), len(self.events)
        if text and text.startswith(harness_text.INTERRUPTED):
            self.events.append(
                Mark(
                    key=key,
                    rank=self.rank,
                    position=position,
                    ts=ts,
                    thread=self.thread,
                    mark="interruption",
                )
            )
            return
        words = (harness_text.typed_text(text) or None) if text else None
        author = self._user if words or message.attachments else "harness"
        self.prompts += bool(words)
        if author == "harness":
            words = words or message.passed_on or harness_text.request_text(text or "") or None
        self.events.append(
            Message(
                key=key, rank=self.rank, position=position, ts=ts, thread=self.thread, author=author,
                text=words, attachments=message.attachments,
            )
        )  # fmt: skip

    def call(self, number: int, request: ToolRequest, ts: int | None, model: str | None) -> Call:
        key = self._key(number, request.id or request.tool)
        call = calls.new_call(
            request.tool, request.arguments, key, self.rank, len(self.events), ts, model, self.thread
        )
        self._waiting.append((request.id, call))
        self._pending.start(call, request.arguments)
        self.events.append(call)
        return call

    def take(self, call_id: str | None, tool: str | None = None) -> Call | None:
        """The call that a result answers: by its id, or else the first that waits."""
        self._answered = True
        for index, (waiting_id, call) in enumerate(self._waiting):
            if waiting_id == call_id if waiting_id and call_id else tool in (None, call.tool):
                del self._waiting[index]
                return call
        return None

    def result(self, result: ToolResult) -> Call | None:
        if call := self.take(result.id, result.tool):
            self._pending.finish(call, result.of(call))
        return call
