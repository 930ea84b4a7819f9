"""A task of the Cline or Roo Code extension: `ui_messages.json`, the list of what its chat showed.

The chat shows calls, but not how they ended. That is in the next request to the model, which Cline
repeats in the list, and Roo Code keeps only in `api_conversation_history.json`.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from netlift.readers.conversation.timeline import Timeline, amend
from netlift.readers.conversation.tool_parts import text_of
from netlift.readers.conversation.usage import Usage, parse_usage
from netlift.readers.decoding.log import Log
from netlift.readers.decoding.values import (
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
from netlift.readers.formats.cline import results
from netlift.records import MAIN_THREAD, Call, Message, Session

_SHELL = "execute_command"
# The chat knows the tools by other names than the model does.
_TOOLS = {
    "readFile": "read_file", "newFileCreated": "write_to_file", "editedExistingFile": "replace_in_file",
    "appliedDiff": "apply_diff", "insertContent": "insert_content", "searchAndReplace": "search_and_replace",
    "fileDeleted": "apply_patch", "listFilesTopLevel": "list_files", "listFilesRecursive": "list_files",
}  # fmt: skip
_OTHER_CALLS = {
    "use_mcp_server": "use_mcp_tool", "browser_action_launch": "browser_action",
    "browser_action": "browser_action", "use_subagents": "use_subagents",
}  # fmt: skip
_EDITS = re.compile(r"write|replace|apply|insert|edit|new_rule")
# These only speak to the user.
_SPEECH = frozenset(("attempt_completion", "ask_followup_question", "plan_mode_respond", "act_mode_respond"))
_ANSWERS = frozenset(
    (
        "text",
        "completion_result",
        "plan_completion_result",
        "followup",
        "plan_mode_respond",
        "act_mode_respond",
    )
)
_QUIET = re.compile(
    r"reasoning|checkpoint_\w+|task_progress|command_output|api_req_\w+|resume_\w+|mcp_\w+|browser_\w+|hook\w*"
    r"|shell_integration_\w+|condense\w*|compaction|sliding_window_truncation|user_feedback_diff|info|image"
    r"|subagent|subtask_result|new_task|summarize_task|report_bug|error_retry|mistake_limit_reached"
    r"|auto_approval_max_req_reached|codebase_search_result|user_edit_todos|conditional_rules_applied"
    r"|load_mcp_documentation|generate_explanation|too_many_tools_warning|\w*error|command_permission_denied"
)
_RESULT = re.compile(r"(?:\A|\n\n)\[([a-z_]{3,40})(?:(?: for | to | in )(?s:.{0,4000}?))?\] Result:\s*")
_MODEL = re.compile(r"<model>([^<>\n]{1,200})</model>")
_FOLDER = re.compile(r"# Current (?:Working|Workspace) Directory \((.{1,1000}?)\) Files")
_REMOTE = re.compile(r'"origin: ([^"\s]{1,500})"')
_TASK_ID = re.compile(r"[0-9]{13}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_COUNTS = {
    "input": "tokensIn", "output": "tokensOut", "cache_read": "cacheReads", "cache_write": "cacheWrites",
    "cost": "cost",
}  # fmt: skip
# Stopping a task reopens it at once. A longer gap is a task that was opened again later.
_STOP_GAP = 120 * 10**6


class _Item(Struct, rename="camel", gc=False):
    ts: Any = None
    type: str = ""
    say: str | None = None
    ask: str | None = None
    text: str | None = None
    images: list[Any] | None = None
    partial: bool | None = None
    model_info: Any = None
    conversation_history_index: int | None = None


def read(log: Log, name: str) -> Iterator[Session]:
    numbered = list(log.pruned_records(_Item))
    if not numbered:
        return
    line, opening = numbered[0]
    is_roo = opening.say != "task" and opening.conversation_history_index is None
    # The list does not name its task, but its folder does.
    folder = log.folder.name if log.folder else ""
    own = folder if _TASK_ID.fullmatch(folder) else as_name(opening.ts) or log.stem or name
    about = next(log.beside("history_item.json"), {})
    parent = as_name(first(about, "rootTaskId", "parentTaskId"))
    task = _Task(Timeline(own if parent else MAIN_THREAD), log, is_roo=is_roo)
    stem = digest(opening.ts, opening.text)
    for number, (_, item) in enumerate(numbered):
        task.add(item, stem, opens=not number)
    yield task.timeline.session(
        parent or own, name, line, absorbs=(own,) if parent else (), remote=task.remote,
        folder=task.folder or as_name(about.get("workspace")),
        components={"harness": "roo-code" if is_roo else name},
    )  # fmt: skip


class _Task:
    """Takes the items of the list in order."""

    def __init__(self, timeline: Timeline, log: Log, *, is_roo: bool) -> None:
        self.timeline, self._log, self._is_roo = timeline, log, is_roo
        self.folder: str | None = None
        self.remote: str | None = None
        self._model: str | None = None
        self._reply: Message | None = None
        self._pending: list[Call] = []
        self._offered: list[Any] = []
        self._last_ts = 0
        self._stopped = False
        self._sent: list[tuple[int, str]] | None = None
        uses = (use for each in log.beside("task_metadata.json") for use in as_list(each.get("model_usage")))
        self._models = sorted((as_time(dig(use, "ts")) or 0, as_string(dig(use, "model_id"))) for use in uses)

    def add(self, item: _Item, stem: str, *, opens: bool) -> None:
        kind, text, ts = item.say or item.ask or item.type, item.text or "", as_time(item.ts)
        timeline = self.timeline
        timeline.at(f"{stem}:{ts}", ts, global_key=ts is not None)
        self._model = as_name(dig(item.model_info, "modelId")) or self._model
        if kind in ("task", "user_feedback") or (opens and kind == "text"):
            if text in self._offered:
                timeline.notice()
            else:
                timeline.prompt(text, len(item.images or ()))
            self._offered, self._reply = [], None
        elif kind == "api_req_started":
            self._request(as_object(parse_embedded_json(text)), ts or 0, item)
        elif kind in ("deleted_api_reqs", "subagent_usage"):
            # The requests that restoring a checkpoint removed from the list were paid for all the same.
            timeline.at(f"{stem}:{ts}", ts, kind, global_key=ts is not None)
            totals = as_object(parse_embedded_json(text))
            timeline.reply(None, self._model, self._usage(totals))
        elif kind in _ANSWERS:
            self._answer(kind, text)
        elif kind in ("tool", "command", *_OTHER_CALLS):
            if not item.partial:
                self._call(kind, text)
        elif kind == "resume_task" and not self._stopped and (ts or 0) - self._last_ts < _STOP_GAP:
            timeline.mark("interruption")
            self._stopped = True
        else:
            self._log.pass_over(kind, (kind,) if _QUIET.fullmatch(kind) else ())
        self._last_ts = ts or self._last_ts

    def _usage(self, request: dict[str, Any]) -> Usage:
        counts = {name: request.get(key) for name, key in _COUNTS.items()}
        return parse_usage(counts, inclusive=self._is_roo) or Usage()

    def _request(self, request: dict[str, Any], ts: int, item: _Item) -> None:
        sent = as_string(request.get("request")) or self._sent_at(ts)
        body, found, details = sent.rpartition("<environment_details>")
        self._settle(body if found else sent)
        if found:
            self.folder = self.folder or _found(_FOLDER, details)
            self.remote = self.remote or _found(_REMOTE, details)
        if not item.model_info:
            noted = self._models[max(bisect_right(self._models, (ts + 10**6, "")) - 1, 0) :][:1]
            self._model = _found(_MODEL, details) or (noted and noted[0][1]) or self._model
        used, reason = self._usage(request), request.get("cancelReason")
        self._reply, self._stopped = None, bool(reason)
        if used.input_tokens or used.output_tokens or not reason:
            self._reply = self.timeline.reply(None, self._model, used)
        if reason == "user_cancelled":
            self.timeline.mark("interruption")
        elif reason:
            self.timeline.mark("api_error", as_string(request.get("streamingFailedMessage")))

    def _sent_at(self, ts: int) -> str:
        """The request that was stored just after `ts`, as Cline would have shown it."""
        if self._sent is None:
            self._sent = sorted(_requests(self._log.beside("api_conversation_history.json")))
        index = bisect_left(self._sent, (ts, ""))
        return (
            self._sent.pop(index)[1]
            if index < len(self._sent) and self._sent[index][0] < ts + _STOP_GAP
            else ""
        )

    def _answer(self, kind: str, text: str) -> None:
        if fields := as_object(parse_embedded_json(text) if kind != "text" else None):
            text = as_string(first(fields, "question", "response"))
            offered = as_list(first(fields, "options", "suggest"))
            self._offered = [dig(each, "answer") or each for each in offered]
        if not (text := text.removesuffix("HAS_CHANGES").strip()):
            return
        if self._reply is None or self._pending:
            self._reply = self.timeline.reply(text, self._model)
        else:
            amend(self._reply, text="\n\n".join(filter(None, (self._reply.text, text))))

    def _call(self, kind: str, text: str) -> None:
        fields = dict(as_object(parse_embedded_json(text)))
        if kind == "command":
            tool, fields = _SHELL, {"command": text.removesuffix("REQ_APP")}
        elif kind == "tool":
            shown = as_string(fields.pop("tool", None))
            tool = _TOOLS.get(shown) or re.sub(r"(?=[A-Z])", "_", shown[:64]).lower()
            if not _EDITS.match(tool):
                # For these, it is what the tool found.
                fields.pop("content", None)
        else:
            tool = _OTHER_CALLS[kind]
        self._pending.append(self.timeline.call(tool, fields, self._model))

    def _settle(self, sent: str) -> None:
        """Gives the calls since the last request the results that this one carries."""
        pending, self._pending = self._pending, []
        _, *pieces = _RESULT.split(sent)
        for tool, text in zip(pieces[::2], map(str.strip, pieces[1::2]), strict=True):
            if tool == "attempt_completion" and any(each.is_shell for each in pending):
                # It may come with a command that shows the result.
                tool, text = _SHELL, text.removeprefix("Done").strip()
            if tool in _SPEECH:
                continue
            call = next((each for each in pending if each.tool == tool), None) or next(
                (each for each in pending if _family(each.tool) == _family(tool)), None
            )
            if call:
                pending = [each for each in pending if each is not call]
            elif results.stated_status(text):
                # A call that is refused before it runs is never shown.
                call = self.timeline.call(tool, None, self._model)
            if call:
                results.set_result(call, text)


def _family(tool: str) -> tuple[bool, bool]:
    return tool == _SHELL, bool(_EDITS.match(tool))


def _found(pattern: re.Pattern[str], text: str) -> str | None:
    return found[1] if (found := pattern.search(text)) else None


def _requests(history: Iterator[dict[str, Any]]) -> Iterator[tuple[int, str]]:
    tools: dict[str | None, str] = {}
    for message in history:
        texts = [as_string(message.get("content"))]
        for block in map(as_object, as_list(message.get("content"))):
            if block.get("type") == "tool_use":
                tools[as_name(block.get("id"))] = as_string(block.get("name"))
            elif block.get("type") == "tool_result":
                tool = tools.get(as_name(block.get("tool_use_id")))
                text = text_of(block.get("content")) or ""
                texts.append(text if _RESULT.match(text) else f"[{tool}] Result:\n{text}")
            else:
                texts.append(as_string(block.get("text")))
        if message.get("role") == "user" and (ts := as_time(message.get("ts"))):
            yield ts, "\n\n".join(filter(None, texts))
