"""Builds the events of one request in a chat: the prompt, and all that the agent did about it.

A call is stored twice. The result's `toolCallRounds` have its arguments and output, but are missing if the
reply was cut short. The response's parts have what was shown: whether it was allowed, and its exit code.
"""

import re
from collections.abc import Iterator
from typing import Any

from netlift.readers.conversation import calls
from netlift.readers.conversation.timeline import Timeline, amend, set_exit
from netlift.readers.conversation.usage import Usage
from netlift.readers.decoding.values import (
    as_count,
    as_list,
    as_name,
    as_object,
    as_string,
    as_time,
    dig,
    digest,
    first,
    parse_embedded_json,
)
from netlift.records import Call

_CANCELLED = 2
_DENIED, _SKIPPED = 0, 5
_VOTES = {0: "down", 1: "up"}
_TERMINAL = "run_in_terminal"
# The parts know the tools by other names than the model does.
_TOOLS = {
    "copilot_runInTerminal": _TERMINAL, "copilot_readFile": "read_file", "copilot_createFile": "create_file",
    "copilot_replaceString": "replace_string_in_file", "copilot_applyPatch": "apply_patch",
    "copilot_multiReplaceString": "multi_replace_string_in_file",
    "copilot_insertEdit": "insert_edit_into_file",
    "copilot_findTextInFiles": "grep_search", "copilot_findFiles": "file_search",
    "copilot_listDirectory": "list_dir", "copilot_getErrors": "get_errors",
}  # fmt: skip
_DECLINED = re.compile(r"The user (chose to skip|cancelled|denied|skipped) the tool")
_FAILED = re.compile(r"ERROR( while calling tool)?: |String replacement failed|Applying patch failed")
_EXITED = re.compile(r"Command exited with code (-?[0-9]{1,9})\s*\Z")


def add_request(timeline: Timeline, request: dict[str, Any], selected: Any) -> None:
    ts, given = as_time(request.get("timestamp")), as_name(request.get("requestId"))
    text = as_string(dig(request, "message", "text")) or as_string(request.get("message"))
    # An imported chat has a new id, and the same requests.
    key, shared = digest(given, ts, text), bool(given and ts)
    timeline.at(key, ts, global_key=shared)
    if request.get("confirmation") or request.get("isSystemInitiated"):
        timeline.notice()
    elif request.get("slashCommand") and text.startswith(("/", "@")):
        timeline.notice(text)
    else:
        timeline.prompt(text)
    result, model = as_object(request.get("result")), _model(request, selected)
    parts = list(map(as_object, as_list(request.get("response"))))
    shown = [
        part for part in parts
        if part.get("kind") == "toolInvocationSerialized"
        and not as_string(part.get("toolId")).endswith("_internal")
    ]  # fmt: skip
    delegated = [part for part in shown if part.get("subAgentInvocationId") or part.get("fromSubAgent")]
    own = [part for part in shown if not (part.get("subAgentInvocationId") or part.get("fromSubAgent"))]
    used = _usage(request)
    if used.input_tokens and len(as_list(dig(result, "metadata", "toolCallRounds"))) > 1:
        # Only the last round's input is noted. A reply without any marks the session's cost as partial.
        timeline.reply(None, model, Usage(output_tokens=0))
    _add_calls(timeline, as_object(result.get("metadata")), own, model)
    labels = {as_name(part.get("toolCallId")): dig(part, "toolSpecificData", "modelName") for part in own}
    for part in delegated:
        thread = as_name(part.get("subAgentInvocationId")) or key
        timeline.at(key, ts, thread, global_key=shared)
        _add_shown_call(timeline, part, _from_label(labels.get(thread)) or None)
    timeline.at(key, ts, global_key=shared)
    answer = "".join(_prose(parts)).strip()
    error = as_string(dig(result, "errorDetails", "message"))
    stopped = (
        request.get("isCanceled") or dig(request, "modelState", "value") == _CANCELLED or error == "Canceled"
    )
    if answer or shown or (result and not error and not stopped):
        timeline.reply(answer, model, used)
    if stopped:
        timeline.mark("interruption")
    elif error:
        timeline.mark("api_error", error)
    if type(request.get("vote")) is int and request["vote"] in _VOTES:
        timeline.mark("button", value=_VOTES[request["vote"]])


def _model(request: dict[str, Any], selected: Any) -> str | None:
    """`auto` is no model. The one that it chose is in the line under the reply: "GPT-5 mini • 0x"."""
    names = (
        request.get("modelId"), _from_label(dig(request, "result", "details")),
        dig(request, "result", "metadata", "resolvedModel"), None if request.get("modelId") else selected,
    )  # fmt: skip
    bare = (as_string(name).removeprefix("copilot/") for name in names)
    return next((name for name in bare if name not in ("", "auto")), None)


def _from_label(label: Any) -> str:
    return "-".join(re.sub(r"\(Preview\)|•.*", "", as_string(label)[:200]).lower().split())


def _usage(request: dict[str, Any]) -> Usage:
    result = as_object(request.get("result"))
    counts = {**as_object(result.get("metadata")), **as_object(result.get("usage")), **request}
    return Usage(
        as_count(counts.get("promptTokens")), as_count(first(counts, "completionTokens", "outputTokens"))
    )


def _prose(parts: list[dict[str, Any]]) -> Iterator[str]:
    for part in parts:
        if part.get("kind") in (None, "markdownContent"):
            text = as_string(part.get("value") or dig(part, "content", "value"))
            # An edit is shown inside an empty code block.
            yield "" if text.strip() and not text.strip("`\n") else text
        elif part.get("kind") == "inlineReference":
            target = part.get("inlineReference")
            yield as_string(part.get("name") or dig(target, "name") or dig(target, "path")).rpartition("/")[2]
        elif part.get("kind") == "toolInvocationSerialized":
            yield "\n\n"


def _add_calls(
    timeline: Timeline, metadata: dict[str, Any], shown: list[dict[str, Any]], model: str | None
) -> None:
    rounds = as_list(metadata.get("toolCallRounds"))
    by_id = {as_name(part.get("toolCallId")): index for index, part in enumerate(shown)}
    unused = dict(enumerate(shown))
    for request in (as_object(each) for step in rounds for each in as_list(dig(step, "toolCalls"))):
        call_id, tool = as_string(request.get("id")), as_name(request.get("name"))
        call = timeline.call(tool, request.get("arguments"), model)
        index = by_id.get(call_id, by_id.get(call_id.partition("__vscode")[0]))
        if index not in unused:
            # Older versions give a part an id of its own.
            index = next((index for index, part in unused.items() if _shows(part, call)), None)
        stored = dig(metadata, "toolCallResults", call_id)
        output = None if stored is None else "".join(_texts(dig(stored, "content")))
        _set_result(call, {} if index is None else unused.pop(index), output)
    for part in unused.values():
        if not rounds or _tool(part) == _TERMINAL:
            _add_shown_call(timeline, part, model)


def _tool(part: dict[str, Any]) -> str:
    name = as_string(part.get("toolId"))
    return _TERMINAL if dig(part, "toolSpecificData", "kind") == "terminal" else _TOOLS.get(name, name)


def _command(part: dict[str, Any]) -> Any:
    terminal = part.get("toolSpecificData")
    return dig(terminal, "commandLine", "original") or dig(terminal, "command")


def _shows(part: dict[str, Any], call: Call) -> bool:
    if not call.is_shell:
        return _tool(part) == call.tool
    # The harness may drop a `cd` from the start of a command.
    return _tool(part) == _TERMINAL and (call.command or "").strip().endswith(
        as_string(_command(part)).strip()
    )


def _add_shown_call(timeline: Timeline, part: dict[str, Any], model: str | None) -> None:
    tool = _tool(part)
    paths = [dig(uri, "path") for uri in as_object(dig(part, "invocationMessage", "uris")).values()]
    arguments = (
        parse_embedded_json(dig(part, "resultDetails", "input")) or (paths and {"path": paths[0]}) or None
    )
    call = timeline.call(tool, {"command": _command(part)} if tool == _TERMINAL else arguments, model)
    _set_result(call, part, None)


def _texts(value: Any) -> Iterator[str]:
    """A result is text, or a tree of the prompt's elements with text at its leaves."""
    stack = [value]
    while stack:
        node = stack.pop()
        if type(node) is str:
            yield node
        elif type(node) is list:
            stack += reversed(node)
        elif type(node) is dict:
            stack.append(first(node, "text", "children", "node", "value"))


def _set_result(call: Call, part: dict[str, Any], output: str | None) -> None:
    terminal, allowed = part.get("toolSpecificData"), part.get("isConfirmed")
    output = output or as_string(dig(terminal, "terminalCommandOutput", "text")) or output
    text, code = output or "", dig(terminal, "terminalCommandState", "exitCode")
    if allowed is False or dig(allowed, "type") in (_DENIED, _SKIPPED) or _DECLINED.match(text):
        calls.set_result(call, output, "declined")
    elif call.is_shell and code is not None:
        set_exit(call, output, code)
    elif call.is_shell and (exited := _EXITED.search(text[-60:])):
        set_exit(call, output, int(exited[1]))
    elif text.startswith("ERROR while calling tool: Canceled"):
        calls.set_result(call, output, "cancelled")
    elif dig(part, "resultDetails", "isError") or (_FAILED.match(text) and not (call.is_shell and part)):
        calls.set_result(call, output, "failed")
        amend(call, malformed_arguments="Your input to the tool was invalid" in text[:100])
    else:
        ran = output is not None or bool(allowed and part.get("isComplete"))
        calls.set_result(call, output, "ok" if ran and not call.is_shell else None)
