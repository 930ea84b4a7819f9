"""Builds the events of one Claude Code thread: the main conversation, or one sub-agent."""

from collections import Counter
from typing import Any
from zlib import crc32

import msgspec
from msgspec.structs import replace

from netlift.readers.conversation import harness_text
from netlift.readers.conversation import usage as tokens
from netlift.readers.formats.claude_code import results
from netlift.readers.formats.claude_code.schema import Block, Body, Line, Origin, Usage
from netlift.records import MAIN_THREAD, Author, Call, Mark, Message

_SHELLS = frozenset(("Bash", "PowerShell"))
_POLLS = frozenset(("BashOutput", "TaskOutput"))
_DELEGATING = frozenset(("Task", "Agent", "Skill"))
# `claude -p`, the SDKs and the like.
_SCRIPTED = ("sdk", "mcp", "claude-code-github-action")
_NO_USAGE = Usage()
_NO_BODY = Body()


class _Reply(msgspec.Struct):
    """A reply from the API, which is written as one line for each block."""

    identity: tuple[str | None, str | None, str | None]
    index: int
    usage: Usage
    texts: list[str] = []
    call_ids: list[str] = []
    # Something came back from the harness after its latest line.
    answered: bool = False


class Thread:
    """Takes a thread's lines in the order of the file."""

    def __init__(self, name: str, *, named_by_harness: bool, always_human: bool) -> None:
        # Whether a script sent prompts, and whether a person did.
        self.scripted = self.typed_in = False
        self._always_human = always_human
        self._name = name
        self._named_by_harness = named_by_harness
        self._events: list[Message | Call | Mark] = []
        self._place: dict[str, Any] = {"thread": name, "rank": 0}
        self._reply: _Reply | None = None
        self._replies_by_id: Counter[str] = Counter()
        # Indexes of the calls that await a result. An id can come again, so each has a queue.
        self._waiting: dict[str | None, list[int]] = {}
        self._background: dict[str, int] = {}
        self._polled: dict[int, str] = {}

    def add(self, line: Line, key: str, ts: int | None) -> None:
        place = self._place
        place["key"], place["ts"], place["global_key"] = key, ts, line.uuid is not None
        if ts is not None and ts > place["rank"]:
            place["rank"] = ts
        if line.type == "assistant":
            self._assistant(line, line.message or _NO_BODY)
        elif line.type == "user":
            harness = bool(line.is_meta or line.is_compact_summary) or _not_human(line.origin)
            harness = harness or line.prompt_source == "system"
            self._user(line, (line.message or _NO_BODY).content, harness=harness)
        elif line.type == "attachment" and (queued := line.attachment):
            typed = queued.command_mode in (None, "prompt") and not queued.is_meta
            self._user(line, queued.prompt, harness=not typed or _not_human(queued.origin))
        elif line.subtype == "api_error":
            self._events.append(Mark(**place, position=len(self._events), mark="api_error"))

    def finish(self) -> list[Message | Call | Mark]:
        self._close_reply()
        return self._events

    def _assistant(self, line: Line, body: Body) -> None:
        blocks = _blocks(body.content)
        if line.is_api_error_message or body.model == "<synthetic>":
            text = "\n".join(block.text for block in blocks if block.text)
            if line.is_api_error_message or text.startswith("API Error"):
                self._close_reply()
                self._events.append(
                    Mark(**self._place, position=len(self._events), mark="api_error", text=text)
                )
            return
        usage = body.usage or _NO_USAGE
        identity = (body.id, line.request_id, body.model)
        reply = self._reply
        if reply is None or not _continues(reply, identity, usage, blocks):
            reply = self._open_reply(identity, usage)
        elif _token_counts(usage) >= _token_counts(reply.usage):
            reply.usage = usage
        reply.answered = False
        for block in blocks:
            if block.type == "text" and block.text:
                reply.texts.append(block.text)
            elif block.type == "tool_use":
                reply.call_ids.append(block.id or "")
                self._call(block, body)

    def _open_reply(self, identity: tuple[str | None, str | None, str | None], usage: Usage) -> _Reply:
        self._close_reply()
        reply_id, request_id, model = identity
        place = self._place
        if self._named_by_harness and reply_id:
            # The parent's file repeats only some lines of a sub-agent's reply, so the first line differs
            # between the copies. A key from the reply's id lets them merge, and the tokens count once.
            stem = f"{self._name}:{request_id or reply_id}"
            self._replies_by_id[stem] += 1
            place = place | {"key": f"{stem}:{self._replies_by_id[stem]}", "global_key": bool(request_id)}
        self._reply = _Reply(identity, len(self._events), usage)
        self._events.append(Message(**place, position=len(self._events), author="agent", model=model))
        return self._reply

    def _close_reply(self) -> None:
        if (reply := self._reply) and isinstance(opened := self._events[reply.index], Message):
            text = "\n\n".join(reply.texts)
            replay_key = _replay_key(reply.identity[0], "".join([text, *reply.call_ids]))
            said = replace(opened, text=text or None, replay_key=replay_key)
            self._events[reply.index], *extra = tokens.with_usage(said, _usage(reply.usage))
            self._events += extra
        self._reply = None

    def _call(self, block: Block, body: Body) -> None:
        tool, index = block.name or "unknown", len(self._events)
        given = block.input if isinstance(block.input, dict) else {}
        is_shell = tool in _SHELLS
        awaited = _text(given, "bash_id") or _text(given, "task_id") if tool in _POLLS else None
        if awaited in self._background:
            self._polled[index] = awaited
        self._waiting.setdefault(block.id, []).append(index)
        self._events.append(
            Call(
                **self._place,
                position=index,
                model=body.model,
                replay_key=_replay_key(body.id, block.id or ""),
                tool=tool,
                is_shell=is_shell,
                command=_text(given, "command") if is_shell else None,
                arguments=None if is_shell else msgspec.json.encode(block.input).decode(),
                malformed_arguments=block.input is not None and not isinstance(block.input, dict),
                is_poll=tool == "BashOutput" or index in self._polled,
                path=_text(given, "file_path") or _text(given, "notebook_path"),
                content=_text(given, "content") if tool == "Write" else None,
            )
        )

    def _user(self, line: Line, content: str | list[Block | str] | None, *, harness: bool) -> None:
        typed, request, attachments, notice, interrupted = [], "", 0, False, False
        for block in _blocks(content):
            if block.type == "tool_result":
                if words := self._result(block, line):
                    typed.append(words)
            elif block.type in ("image", "document"):
                attachments += 1
            elif block.type == "text" and (text := (block.text or "").strip()):
                if text.startswith(harness_text.INTERRUPTED):
                    interrupted = True
                elif not harness and (words := harness_text.typed_text(text)):
                    typed.append(words)
                else:
                    notice, request = True, request or harness_text.request_text(text)
                    self._set_result(results.notified_task(text), text)
        if self._reply:
            self._reply.answered = True
        if interrupted:
            self._close_reply()
            self._events.append(Mark(**self._place, position=len(self._events), mark="interruption"))
        if typed or (attachments and not (harness or notice) and not line.tool_use_result):
            # Text typed into a refusal, or queued, can fall between the lines of one reply.
            if line.type == "user" and not line.tool_use_result:
                self._close_reply()
            self._message(self._author(line), "\n\n".join(typed), attachments)
        elif notice:
            self.scripted |= self._is_scripted(line)
            self._message("harness", request, attachments if request else 0)

    def _is_scripted(self, line: Line) -> bool:
        return str(line.entrypoint).startswith(_SCRIPTED) and not (
            self._always_human or _is_human(line.origin)
        )

    def _author(self, line: Line) -> Author:
        if self._name != MAIN_THREAD:
            return "parent"
        if self._is_scripted(line):
            self.scripted = True
            return "harness"
        self.typed_in = True
        return "human"

    def _message(self, author: Author, text: str, attachments: int) -> None:
        self._events.append(
            Message(
                **self._place,
                position=len(self._events),
                author=author,
                text=text or None,
                attachments=attachments,
            )
        )

    def _result(self, block: Block, line: Line) -> str:
        """Gives a call its result, and returns any text that the person typed into it."""
        output = results.flatten(block.content)
        waiting = self._waiting.get(block.tool_use_id)
        if waiting:
            # An earlier reply's call with this id never got its result, so the latest reply's calls go first.
            since = self._reply.index if self._reply else 0
            index = next((index for index in waiting if index > since), waiting[-1])
            waiting.remove(index)
            call = self._events[index]
            assert isinstance(call, Call)
            if block.is_error:
                result = results.error_result(output, line.tool_denial_kind)
            else:
                result = results.success_result(output, line.tool_use_result, is_shell=call.is_shell)
                self._set_result(self._polled.get(index), output)
            if result.running:
                self._background[result.running] = index
            self._events[index] = replace(
                call,
                output=output,
                status=result.status,
                exit_code=result.exit_code if call.is_shell else None,
                malformed_arguments=call.malformed_arguments or result.malformed,
                subagent=results.started_agent(line.tool_use_result) if call.tool in _DELEGATING else None,
            )
        return harness_text.refusal_text(output) if block.is_error else ""

    def _set_result(self, task: str | None, report: str) -> None:
        """Gives a background command the result that a poll or a notice reports."""
        if task in self._background and (result := results.background_result(report)):
            index = self._background[task]
            call = self._events[index]
            if isinstance(call, Call) and call.status is None:
                self._events[index] = replace(
                    call, status=result.status, exit_code=result.exit_code, output=report
                )


def _continues(reply: _Reply, identity: tuple[str | None, ...], usage: Usage, blocks: list[Block]) -> bool:
    """Whether a line is more of the open reply. Some gateways give every reply the same id."""
    if identity != reply.identity or identity[0] is None:
        return False
    if not reply.answered:
        return True
    # Results can come back while a reply is still being written. A new reply has a longer prompt.
    same_prompt = _prompt_tokens(usage) == _prompt_tokens(reply.usage)
    return same_prompt and (identity[1] is not None or all(block.type == "tool_use" for block in blocks))


def _prompt_tokens(usage: Usage) -> int:
    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return (usage.input_tokens or 0) + cached


def _token_counts(usage: Usage) -> tuple[int, int]:
    return usage.output_tokens or 0, _prompt_tokens(usage)


def _blocks(content: str | list[Block | str] | None) -> list[Block]:
    parts = [content] if isinstance(content, str) else content or []
    return [Block("text", part) if isinstance(part, str) else part for part in parts]


def _replay_key(reply_id: str | None, content: str) -> str | None:
    """A replay keeps the reply's id. Some gateways give every reply one id, so the content counts too."""
    return f"{crc32(reply_id.encode()):08x}{crc32(content.encode()):08x}" if reply_id else None


def _usage(usage: Usage) -> tokens.Usage:
    return tokens.Usage(
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_read_input_tokens,
        usage.cache_creation_input_tokens,
        usage.cache_creation.ephemeral_1h_input_tokens or None if usage.cache_creation else None,
        tokens.service_tier(usage.speed, usage.service_tier),
        extra_calls=tokens.extra_calls(usage.iterations),
    )


def _is_human(origin: Origin | str | None) -> bool:
    return (origin.kind if isinstance(origin, Origin) else origin) in ("human", "user")


def _not_human(origin: Origin | str | None) -> bool:
    return (origin.kind if isinstance(origin, Origin) else origin) not in (None, "human", "user")


def _text(arguments: dict[str, Any], name: str) -> str | None:
    value = arguments.get(name)
    return value if isinstance(value, str) else None
