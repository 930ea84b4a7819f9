"""Builds one conversation's events from its spans.

Each call to a model repeats the conversation so far, and any span may arrive in another file. So a key
follows from what was said, never from the span that held it, and every copy of an event gets the same one.
"""

from collections import Counter
from typing import Any

from msgspec.structs import asdict, force_setattr

from netlift.readers.conversation import calls
from netlift.readers.conversation.chat import Request, Result, Said
from netlift.readers.conversation.spans import Span
from netlift.readers.decoding.values import as_text, digest, unwrapped
from netlift.readers.formats.claude_code.text import prose
from netlift.records import MAIN_THREAD, Author, Call, Mark, Message

Event = Message | Call | Mark


class Conversation:
    """Takes spans in the order of their start."""

    def __init__(self, user: Author) -> None:
        self.heard_human = False
        self._user = user
        self._events: dict[str, Event] = {}
        self._digests: dict[str, str] = {}
        # The traces in which a prompt came with no history.
        self._alone: dict[str, list[str]] = {}
        # A call by its place after a prompt, and how often each id or signature has been used.
        self._calls: dict[tuple[str, str, int], Call] = {}
        self._uses: Counter[str] = Counter()
        self._by_id: dict[str, Call] = {}
        # The calls that no tool's span has been matched to, and those that one has given a result.
        self._unmatched: list[tuple[str, str | None, str, Call]] = []
        self._witnessed: set[str] = set()
        self._lone_failures: set[str] = set()

    def add(self, span: Span, thread: str) -> None:
        if span.kind == "tool" and span.request:
            self._tool(span, span.request, thread)
        elif span.kind in ("model", "agent"):
            self._exchange(span, thread)

    def events(self) -> tuple[list[Event], list[Event]]:
        """All but the failed calls whose request was not seen, and those."""
        ordered = sorted(self._events.values(), key=lambda event: (event.rank, event.position))
        lone = self._lone_failures
        return [each for each in ordered if each.key not in lone], [
            each for each in ordered if each.key in lone
        ]

    def _exchange(self, span: Span, thread: str) -> None:
        place: dict[str, Any] = {"rank": span.start or 0, "ts": span.start, "thread": thread}
        # The prompt that the messages after it answer.
        anchor = span.trace
        seen: Counter[tuple[str, str]] = Counter()
        waiting: list[tuple[Request, Call]] = []
        messages = [said for said in span.history if said.role != "system"]
        prompts = [index for index, said in enumerate(messages) if said.role == "user" and not said.results]
        alone = len(prompts) == 1 and not any(said.role == "assistant" for said in messages[: prompts[0]])
        for index, said in enumerate([*messages, span.reply] if span.reply else messages):
            is_new = said is span.reply
            if is_new:
                place["ts"] = span.end or span.start
            for result in said.results:
                self._result(result, waiting)
            if said.role == "user" and (said.text or said.attachments):
                if key := self._prompt(said, span.trace if alone else None, seen, place, 2 * index):
                    anchor = key
            elif said.role == "assistant":
                # An earlier turn may have been another model's.
                model = span.model if is_new or (prompts and index > prompts[-1]) else None
                if said.text:
                    stem = self._digest(said.text.strip())
                    seen[anchor, stem] += 1
                    key = f"{anchor}:{stem}:{seen[anchor, stem]}"
                    if key not in self._events:
                        self._events[key] = Message(
                            **place, key=key, position=2 * index + 1, author="agent", text=said.text,
                            model=model if is_new else None,
                        )  # fmt: skip
                waiting = [
                    (request, self._request(request, span, anchor, seen, place, 2 * index + 1, model))
                    for request in said.requests
                ]
        if span.kind == "model":
            self._account(span, anchor, 2 * len(messages), place | {"ts": span.end or span.start})

    def _digest(self, text: str) -> str:
        if text not in self._digests:
            self._digests[text] = digest(text)
        return self._digests[text]

    def _prompt(
        self,
        said: Said,
        trace: str | None,
        seen: Counter[tuple[str, str]],
        place: dict[str, Any],
        position: int,
    ) -> str | None:
        text = prose(said.text or "")
        if not text and not said.attachments:
            return None
        stem = self._digest(text)
        seen["", stem] += 1
        number = seen["", stem]
        if trace:
            # Some applications send only the latest prompt. The same words in a new trace are a new one.
            traces = self._alone.setdefault(stem, [])
            if trace not in traces:
                traces.append(trace)
            number = traces.index(trace) + 1
        main = place["thread"] == MAIN_THREAD
        key = f"{stem}:{number}" if main else f"{place['thread']}:{stem}:{number}"
        if key not in self._events:
            author = self._user if main else "parent"
            self.heard_human |= author == "human" and bool(text)
            self._events[key] = Message(
                **place, key=key, position=position, author=author, text=text or None,
                attachments=said.attachments,
            )  # fmt: skip
        return key

    def _account(self, span: Span, anchor: str, position: int, place: dict[str, Any]) -> None:
        """Notes who answered, and at what cost, apart from the words, which history repeats without that."""
        if span.error is not None:
            key = f"error:{span.id}"
            self._events[key] = Mark(**place, key=key, position=position, mark="api_error", text=span.error)
        if not span.usage and (span.error is not None or not span.model):
            return
        # Two instrumentations may each write a span for one call. They agree on what it returned.
        returned = span.reply and (span.reply.text, [_signature(each) for each in span.reply.requests])
        identity = (anchor, position, returned) if returned else span.response_id or span.id
        used = span.usage and (span.usage.input_tokens, span.usage.output_tokens)
        key = f"usage:{digest(span.trace, identity, used)}"
        if key not in self._events:
            tokens = asdict(span.usage) if span.usage else {}
            self._events[key] = Message(
                **place, **tokens, key=key, position=position, author="agent", model=span.model
            )

    def _request(
        self, request: Request, span: Span, anchor: str, seen: Counter[tuple[str, str]],
        place: dict[str, Any], position: int, model: str | None,
    ) -> Call:  # fmt: skip
        stem = request.id if request.id and not span.anonymous_calls else _signature(request)
        seen[anchor, stem] += 1
        local = (anchor, stem, seen[anchor, stem])
        if (call := self._calls.get(local)) is None:
            self._uses[stem] += 1
            key = f"call:{stem}:{self._uses[stem]}"
            call = self._calls[local] = calls.requested(
                request.tool,
                request.arguments,
                key,
                place["rank"],
                position,
                place["ts"],
                model,
                place["thread"],
            )
            if isinstance(earlier := self._events.get(key), Call):
                # Its tool's span came first, which happens when the span that asked for it is elsewhere.
                calls.settle(call, earlier.output, earlier.status, earlier.exit_code)
            else:
                self._unmatched.append((span.trace, request.id, _signature(request), call))
            self._events[key] = call
        if request.id:
            self._by_id[request.id] = call
        return call

    def _result(self, result: Result, waiting: list[tuple[Request, Call]]) -> None:
        call = self._by_id.get(result.id or "")
        for index, (request, candidate) in enumerate(waiting):
            if request.id == result.id if request.id and result.id else result.tool in (None, request.tool):
                call = candidate
                del waiting[index]
                break
        if call is not None and call.output is None:
            failed = call.status == "failed" if call.key in self._witnessed and call.status else None
            calls.answer(call, result.output, failed or result.failed)

    def _tool(self, span: Span, request: Request, thread: str) -> None:
        call = self._match(span, request)
        failed = span.error is not None
        if call is None:
            known = request.id if not span.anonymous_calls else None
            stem = known or (_signature(request) if span.anonymous_calls and request.arguments else span.id)
            number = self._uses[stem] + 1
            while (key := f"call:{stem}:{number}") in self._events:
                number += 1
            call = self._events[key] = calls.requested(
                request.tool, request.arguments, key, span.start or 0, 0, span.start, None, thread
            )
            if failed:
                self._lone_failures.add(key)
        elif span.start is not None:
            force_setattr(call, "ts", span.start)
        self._witnessed.add(call.key)
        output = span.result.output if span.result else None
        calls.answer(call, output or span.error or None, failed or None)

    def _match(self, span: Span, request: Request) -> Call | None:
        """The request that a tool's span carries out: by id, else by arguments, else by name."""
        signature, best, found = _signature(request), 0, None
        # A request long before was never carried out.
        for index in range(max(len(self._unmatched) - 200, 0), len(self._unmatched)):
            trace, call_id, asked, call = self._unmatched[index]
            if call_id and request.id:
                likeness = 3 * (call_id == request.id)
            else:
                likeness = (trace == span.trace) * (2 if asked == signature else call.tool in request.tool)
            if likeness > best and (call.output is None or call.rank >= (span.start or 0)):
                best, found = likeness, index
        return None if found is None else self._unmatched.pop(found)[3]


def _signature(request: Request) -> str:
    """The same for a model's request and for a span that notes only the values."""
    given = unwrapped(request.arguments)
    values = given.values() if type(given) is dict else [given]
    return digest(request.tool, sorted(as_text(value) or "" for value in values))
