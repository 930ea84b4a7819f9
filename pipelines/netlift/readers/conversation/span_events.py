"""Builds one conversation's events from its spans.

Each call to a model repeats the conversation so far, and any span may arrive in another file. So an
event's key is derived from its content, not from its span, and every copy gets the same key.
"""

from collections import Counter
from typing import Any

from msgspec.structs import force_setattr

from netlift.readers.conversation import calls, results
from netlift.readers.conversation.chat import ChatMessage
from netlift.readers.conversation.harness_text import typed_text
from netlift.readers.conversation.pending import PendingCalls
from netlift.readers.conversation.spans import Span
from netlift.readers.conversation.tool_parts import ToolRequest, ToolResult
from netlift.readers.conversation.usage import with_usage
from netlift.readers.decoding.values import as_text, digest, parse_embedded_json
from netlift.records import MAIN_THREAD, Author, Call, Mark, Message

Event = Message | Call | Mark


class Conversation:
    """Takes spans in the order of their start."""

    def __init__(self, user: Author) -> None:
        self.has_human_message = False
        self._user = user
        self._events: dict[str, Event] = {}
        self._digests: dict[str, str] = {}
        # The traces in which a prompt came with no history.
        self._without_history: dict[str, list[str]] = {}
        # A call by its place after a prompt, and how often each id or signature has been used.
        self._calls: dict[tuple[str, str, int], Call] = {}
        self._uses: Counter[str] = Counter()
        self._by_id: dict[str, Call] = {}
        # The calls that no tool's span has been matched to, and those that one has given a result.
        self._unmatched: list[tuple[str, str | None, str, Call]] = []
        self._with_tool_span: set[str] = set()
        self._unrequested_failures: set[str] = set()
        self._pending = PendingCalls()

    def add(self, span: Span, thread: str) -> None:
        if span.kind == "tool" and span.request:
            self._tool(span, span.request, thread)
        elif span.kind in ("model", "agent"):
            self._exchange(span, thread)

    def events(self) -> tuple[list[Event], list[Event]]:
        """The events in order, and separately the failed calls whose request was not seen."""
        ordered = self._pending.expand(
            sorted(self._events.values(), key=lambda each: (each.rank, each.position))
        )
        unrequested = self._unrequested_failures
        return [each for each in ordered if each.key not in unrequested], [
            each for each in ordered if each.key in unrequested
        ]

    def _exchange(self, span: Span, thread: str) -> None:
        place: dict[str, Any] = {
            "rank": span.start or 0,
            "ts": span.start,
            "thread": thread,
            "outer_span": span.outer,
        }
        # The prompt that the messages after it answer.
        prompt_key = span.trace
        seen: Counter[tuple[str, str]] = Counter()
        waiting: list[tuple[ToolRequest, Call]] = []
        messages = [message for message in span.history if message.role != "system"]
        prompts = [
            index for index, message in enumerate(messages) if message.role == "user" and not message.results
        ]
        lacks_history = len(prompts) == 1 and not any(
            message.role == "assistant" for message in messages[: prompts[0]]
        )
        for index, message in enumerate([*messages, span.reply] if span.reply else messages):
            is_new = message is span.reply
            if is_new:
                place["ts"] = span.end or span.start
            if message.role == "user" and (message.text or message.attachments):
                if key := self._prompt(
                    message, span.trace if lacks_history else None, seen, place, 2 * index
                ):
                    prompt_key = key
            elif message.role == "assistant":
                # An earlier turn may have been another model's.
                model = span.model if is_new or (prompts and index > prompts[-1]) else None
                if message.text:
                    stem = self._digest(message.text.strip())
                    seen[prompt_key, stem] += 1
                    key = f"{prompt_key}:{stem}:{seen[prompt_key, stem]}"
                    if key not in self._events:
                        self._events[key] = Message(
                            **place, key=key, position=2 * index + 1, author="agent", text=message.text,
                            model=model if is_new else None,
                        )  # fmt: skip
                waiting = [
                    (request, self._request(request, span, prompt_key, seen, place, 2 * index + 1, model))
                    for request in message.requests
                ]
            for result in message.results:
                self._result(result, waiting)
        if span.kind == "model":
            self._usage(span, prompt_key, 2 * len(messages), place | {"ts": span.end or span.start})

    def _digest(self, text: str) -> str:
        if text not in self._digests:
            self._digests[text] = digest(text)
        return self._digests[text]

    def _prompt(
        self,
        message: ChatMessage,
        trace: str | None,
        seen: Counter[tuple[str, str]],
        place: dict[str, Any],
        position: int,
    ) -> str | None:
        text = typed_text(message.text or "")
        if not text and not message.attachments:
            return None
        stem = self._digest(text)
        seen["", stem] += 1
        number = seen["", stem]
        if trace:
            # Some applications send only the latest prompt. The same text in a new trace is a new one.
            traces = self._without_history.setdefault(stem, [])
            if trace not in traces:
                traces.append(trace)
            number = traces.index(trace) + 1
        main = place["thread"] == MAIN_THREAD
        key = f"{stem}:{number}" if main else f"{place['thread']}:{stem}:{number}"
        if key not in self._events:
            author = self._user if main else "parent"
            self.has_human_message |= author == "human" and bool(text)
            self._events[key] = Message(
                **place, key=key, position=position, author=author, text=text or None,
                attachments=message.attachments, span=trace and digest(trace, key.rpartition(":")[0]),
            )  # fmt: skip
        return key

    def _usage(self, span: Span, prompt_key: str, position: int, place: dict[str, Any]) -> None:
        """Records the model and its tokens as a separate event, since repeated history lacks them."""
        if span.error is not None and not results.control_flow(span.error):
            key = f"error:{span.id}"
            self._events[key] = Mark(**place, key=key, position=position, mark="api_error", text=span.error)
        if not span.usage and (span.error is not None or not span.model):
            return
        # Two instrumentations may each write a span for one call. They agree on what it returned.
        returned = span.reply and (span.reply.text, [_signature(each) for each in span.reply.requests])
        identity = (prompt_key, position, returned) if returned else span.response_id or span.id
        used = span.usage and (span.usage.input_tokens, span.usage.output_tokens)
        key = f"usage:{digest(span.trace, identity, used)}"
        if key not in self._events:
            reply = Message(
                **place, key=key, position=position, author="agent", model=span.model, span=span.id
            )
            self._events |= {each.key: each for each in with_usage(reply, span.usage)}

    def _request(
        self, request: ToolRequest, span: Span, prompt_key: str, seen: Counter[tuple[str, str]],
        place: dict[str, Any], position: int, model: str | None,
    ) -> Call:  # fmt: skip
        stem = request.id if request.id and not span.anonymous_calls else _signature(request)
        seen[prompt_key, stem] += 1
        local = (prompt_key, stem, seen[prompt_key, stem])
        if (call := self._calls.get(local)) is None:
            self._uses[stem] += 1
            key = f"call:{stem}:{self._uses[stem]}"
            call = self._calls[local] = calls.new_call(
                request.tool,
                request.arguments,
                key,
                place["rank"],
                position,
                place["ts"],
                model,
                place["thread"],
            )
            force_setattr(call, "outer_span", span.outer)
            self._pending.start(call, request.arguments)
            if isinstance(earlier := self._events.get(key), Call):
                force_setattr(call, "span", earlier.span)
                # Its tool's span came first, which happens when the span that asked for it is elsewhere.
                calls.set_result(call, earlier.output, earlier.status, earlier.exit_code)
            else:
                self._unmatched.append((span.trace, request.id, _signature(request), call))
            self._events[key] = call
        if request.id:
            self._by_id[request.id] = call
        return call

    def _result(self, result: ToolResult, waiting: list[tuple[ToolRequest, Call]]) -> None:
        call = self._by_id.get(result.id or "")
        for index, (request, candidate) in enumerate(waiting):
            if request.id == result.id if request.id and result.id else result.tool in (None, request.tool):
                call = candidate
                del waiting[index]
                break
        if call is not None and call.output is None:
            if call.key in self._with_tool_span and call.status == "failed":
                calls.infer_result(call, result.output, failed=True)
            else:
                self._pending.finish(call, result.of(call))

    def _tool(self, span: Span, request: ToolRequest, thread: str) -> None:
        call = self._match(span, request)
        failed = span.error is not None
        if call is None:
            known = request.id if not span.anonymous_calls else None
            stem = known or (_signature(request) if span.anonymous_calls and request.arguments else span.id)
            number = self._uses[stem] + 1
            while (key := f"call:{stem}:{number}") in self._events:
                number += 1
            call = self._events[key] = calls.new_call(
                request.tool, request.arguments, key, span.start or 0, 0, span.start, None, thread
            )
            force_setattr(call, "outer_span", span.outer)
            if failed:
                self._unrequested_failures.add(key)
        elif span.start is not None:
            force_setattr(call, "ts", span.start)
        self._with_tool_span.add(call.key)
        force_setattr(call, "span", span.id)
        output = span.result.output if span.result else None
        if span.error and (
            status := results.control_flow(span.error) or results.refusal(span.error, flagged=False)
        ):
            calls.set_result(call, span.error, status)
        else:
            calls.infer_result(call, output or span.error or None, failed or None)

    def _match(self, span: Span, request: ToolRequest) -> Call | None:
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


def _signature(request: ToolRequest) -> str:
    """A hash of the tool and its argument values. Names are left out, since some spans omit them."""
    given = parse_embedded_json(request.arguments)
    values = given.values() if type(given) is dict else [given]
    return digest(request.tool, sorted(as_text(value) or "" for value in values))
