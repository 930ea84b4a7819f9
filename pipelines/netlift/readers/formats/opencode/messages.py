"""Builds events from OpenCode's messages: the older with a `role` and `parts`, the newer with a `type`."""

import re
from typing import Any

from netlift.readers.conversation import calls
from netlift.readers.conversation.timeline import Timeline, amend, set_exit
from netlift.readers.conversation.usage import Usage, parse_usage
from netlift.readers.decoding.log import Log
from netlift.readers.decoding.values import as_list, as_name, as_object, as_string, as_time, dig, first
from netlift.records import Call

_QUIET = frozenset(
    (
        "agent-switched", "model-switched", "location-switched", "system", "skill", "shell", "compaction",
        "idle", "text", "reasoning", "step-start", "step-finish", "snapshot", "patch", "file", "agent",
        "retry", "subtask",
    )
)  # fmt: skip
_USERS_OWN = "The following tool was executed by the user"
_DECLINED = re.compile(
    r"(Error: )?The user (rejected permission|has specified a rule|dismissed this question)"
)
_CANCELLED = re.compile(
    r"(Error: )?(Tool execution (aborted|interrupted|was interrupted)|Command cancelled|Cancelled\Z"
    r"|(AbortError: )?The operation was aborted)"
)
# What the harness writes into a rejection of its own. Anything else there, a person typed.
_RULE = re.compile(r"Permission (denied|rejected)|The user |\Z")
_TIMED_OUT = re.compile(r"tool terminated command after exceeding timeout|\(Command timed out after")
_ENDED = re.compile(r'<shell id="([^"]+)" state="(\w+)"')
_EXITED = re.compile(r"Command exited with code (-?[0-9]{1,9})\.?\s*(</shell>\s*)?\Z")


def created(message: dict[str, Any]) -> int | None:
    return as_time(dig(message, "time", "created"))


class Messages:
    """Takes one session's messages in order."""

    def __init__(self, timeline: Timeline, log: Log) -> None:
        self._timeline, self._log = timeline, log
        self._running: dict[str | None, Call] = {}
        # The next reply only holds a command that the user ran.
        self._users_own = False

    def add(self, message: dict[str, Any]) -> None:
        kind, ts = as_name(first(message, "role", "type")), created(message)
        parts = list(map(as_object, as_list(first(message, "parts", "content"))))
        # Tools that redact an export may give many messages one id.
        self._timeline.at(f"{as_name(message.get('id'))}:{ts}", ts)
        users_own, self._users_own = self._users_own, False
        if kind == "user":
            self._prompt(message, parts)
        elif kind == "synthetic":
            self._notice(as_string(message.get("text")))
        elif kind != "assistant" or users_own:
            self._log.pass_over("shell" if users_own else kind, _QUIET)
        else:
            self._reply(message, parts)

    def _prompt(self, message: dict[str, Any], parts: list[dict[str, Any]]) -> None:
        self._users_own = any(part.get("synthetic") and part.get("text") == _USERS_OWN for part in parts)
        text = as_string(message.get("text")) or _text(parts)
        files = len(as_list(message.get("files"))) + sum(part.get("type") == "file" for part in parts)
        if text or files:
            self._timeline.prompt(text, files)
        else:
            self._timeline.notice(
                "\n\n".join(filter(None, (as_string(part.get("prompt")) for part in parts)))
            )

    def _notice(self, text: str) -> None:
        self._timeline.notice()
        if (ended := _ENDED.match(text)) and (call := self._running.pop(ended[1], None)):
            if exited := _EXITED.search(text[-80:]):
                set_exit(call, text, int(exited[1]))
            elif ended[2] != "completed":
                calls.set_result(call, text, "cancelled" if ended[2] == "cancelled" else "failed")

    def _reply(self, message: dict[str, Any], parts: list[dict[str, Any]]) -> None:
        timeline, error = self._timeline, as_object(message.get("error"))
        model = as_name(message.get("modelID") or dig(message, "model", "id"))
        # A message of several steps holds the tokens of only its last.
        steps = [part for part in parts if part.get("type") == "step-finish" and part.get("tokens")]
        *earlier, last = (
            steps if len(steps) > 1 else [message if message.get("tokens") or not steps else steps[0]]
        )
        for step in earlier:
            timeline.reply(None, model, _usage(step))
        used = _usage(last)
        # A summary of the history is no answer to anyone.
        text = None if message.get("summary") is True else _text(parts)
        tools = [part for part in parts if part.get("type") == "tool"]
        if text or tools or used.input_tokens or used.output_tokens or not error:
            timeline.reply(text, model, used)
        for part in parts:
            if (kind := as_name(part.get("type"))) != "tool":
                if kind not in _QUIET:
                    self._log.pass_over(kind, _QUIET)
                continue
            state = as_object(part.get("state"))
            call = timeline.call(as_name(first(part, "tool", "name")), state.get("input"), model)
            _set_result(call, state)
            facts = first(state, "metadata", "structured")
            if call.tool in ("task", "subagent"):
                amend(call, subagent=as_name(first(as_object(facts), "sessionId", "sessionID")))
            if call.is_shell and call.status is None:
                self._running[as_name(first(part, "callID", "id"))] = call
        if as_name(first(error, "name", "type")) in ("MessageAbortedError", "aborted"):
            timeline.mark("interruption")
        elif error:
            timeline.mark("api_error", as_string(dig(error, "data", "message") or error.get("message")))
        # Rejecting one call rejects the others that wait, with the same words.
        for words in dict.fromkeys(filter(None, (_feedback(dig(part, "state", "error")) for part in tools))):
            timeline.prompt(words)


def _text(parts: list[dict[str, Any]]) -> str:
    shown = (part for part in parts if not part.get("synthetic") and not part.get("ignored"))
    return "\n\n".join(
        filter(None, (as_string(part.get("text")) for part in shown if part.get("type") == "text"))
    )


def _usage(step: dict[str, Any]) -> Usage:
    return (
        parse_usage({**as_object(step.get("tokens")), "cost": step.get("cost")}, inclusive=False) or Usage()
    )


def _feedback(error: Any) -> str:
    """What the person typed when they rejected a call."""
    text = as_string(error) or as_string(dig(error, "message"))
    if _DECLINED.match(text):
        return text.partition("with the following feedback:")[2].strip()
    return text if dig(error, "type") == "permission.rejected" and not _RULE.match(text) else ""


def _set_result(call: Call, state: dict[str, Any]) -> None:
    facts = {**as_object(state.get("structured")), **as_object(state.get("metadata"))}
    output = as_string(state.get("output")) or _text(list(map(as_object, as_list(state.get("content")))))
    if state.get("status") == "error":
        error = state.get("error")
        text, kind = as_string(error) or as_string(dig(error, "message")), dig(error, "type")
        if kind == "permission.rejected" or _DECLINED.match(text):
            calls.set_result(call, text, "declined")
        elif kind == "aborted" or facts.get("interrupted") or _CANCELLED.match(text):
            calls.set_result(call, text, "cancelled")
        else:
            calls.set_result(call, text, "failed")
            amend(call, malformed_arguments="was called with invalid arguments" in text[:200])
    elif state.get("status") != "completed":
        return
    elif call.tool == "invalid":
        # OpenCode turns a call that it cannot parse into one to this tool, which always succeeds.
        calls.set_result(call, output, "failed")
        amend(call, malformed_arguments=True)
    elif not call.is_shell:
        calls.set_result(call, output, "ok")
    elif facts.get("timeout") is True or (facts.get("exit") != 0 and _TIMED_OUT.search(output[-500:])):
        calls.set_result(call, output, "timeout")
    elif facts.get("exit") != 0 and "User aborted the command" in output[-200:]:
        calls.set_result(call, output, "cancelled")
    else:
        set_exit(call, output, facts.get("exit"))
