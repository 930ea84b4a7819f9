"""A chat of VS Code: one JSON document, or JSON Lines that each change the document."""

import re
from collections.abc import Iterator, Set
from typing import Any
from urllib.parse import unquote

from netlift.readers.conversation.timeline import Timeline
from netlift.readers.decoding.log import Format, Log
from netlift.readers.decoding.values import as_list, as_name, as_object, as_string, as_time, dig
from netlift.readers.formats.copilot_chat.requests import add_request
from netlift.records import Session

NAME = "copilot-chat"

_START, _SET, _PUSH, _DELETE = range(4)
# Real paths have at most five steps. Without a limit, changes could nest a document without end.
_MAX_STEPS = 16


def _claims_document(keys: Set[str]) -> bool:
    return "requests" in keys and bool({"responderUsername", "initialLocation", "creationDate"} & keys)


def _read_documents(log: Log) -> Iterator[Session]:
    for line, chat in log.records(dict[str, Any]):
        yield from _session(chat, line, log)


def _read_changes(log: Log) -> Iterator[Session]:
    chat: dict[str, Any] = {}
    first_line = 1
    for line, change in log.records(dict[str, Any]):
        if change.get("kind") == _START:
            if dig(change, "v", "sessionId") != chat.get("sessionId"):
                yield from _session(chat, first_line, log)
            chat, first_line = dict(as_object(change.get("v"))), line
        elif change.get("kind") not in (_SET, _PUSH, _DELETE):
            log.pass_over("change", ())
        elif not _apply(change, chat):
            log.reject(line, "the change names a part that the chat does not have")
    yield from _session(chat, first_line, log)


def _apply(change: dict[str, Any], chat: dict[str, Any]) -> bool:
    path = as_list(change.get("k"))
    if not 0 < len(path) <= _MAX_STEPS:
        return False
    holder: Any = chat
    try:
        for step in path[:-1]:
            holder = holder[step]
        last = path[-1]
        if type(last) is not (str if type(holder) is dict else int):
            return False
        if change["kind"] != _PUSH:
            holder[last] = change.get("v")
            return True
        items = as_list(holder.get(last) if type(holder) is dict else holder[last])
        if type(change.get("i")) is int:
            del items[change["i"] :]
        items += as_list(change.get("v"))
        holder[last] = items
    except (LookupError, TypeError):
        return False
    return True


def _session(chat: dict[str, Any], line: int, log: Log) -> Iterator[Session]:
    requests = [each for each in as_list(chat.get("requests")) if type(each) is dict]
    timeline = Timeline()
    for request in requests:
        add_request(timeline, request, dig(chat, "inputState", "selectedModel", "identifier"))
    if not timeline.events:
        return
    # An export leaves out the id, but the replies may have noted it.
    ids = (
        chat.get("sessionId"),
        dig(requests[0], "result", "metadata", "sessionId"),
        requests[0].get("requestId"),
    )
    folder = _folder(chat, requests, log)
    # Newer versions name nobody, so the account in the folder's path is the steadier of the two.
    user = None if folder else as_name(chat.get("requesterUsername"))
    repository = as_object(chat.get("repoData"))
    yield timeline.session(
        next(filter(None, map(as_name, ids)), log.stem or NAME), NAME, line,
        started_at=as_time(requests[0].get("timestamp")) or as_time(chat.get("creationDate")), folder=folder,
        remote=as_name(repository.get("remoteUrl")), branch=as_name(repository.get("localBranch")),
        user_id=None if user in ("You", "User") else user,
    )  # fmt: skip


def _folder(chat: dict[str, Any], requests: list[dict[str, Any]], log: Log) -> str | None:
    given = chat.get("workingDirectory")
    if not given and log.folder and log.folder.name == "chatSessions":
        given = next((each.get("folder") for each in log.beside("../workspace.json")), None)
    if address := re.match(r"[\w-]+://[^/]*(/.*)", as_string(given)):
        path: str | None = unquote(address[1])
    else:
        parts = (part for request in requests for part in as_list(request.get("response")))
        path = next(filter(None, (as_name(dig(part, "baseUri", "path")) for part in parts)), None)
    return path and re.sub(r"^/(?=[A-Za-z]:)", "", path.rstrip("/"))


FORMATS = (
    Format(NAME, _claims_document, _read_documents, order=37),
    Format(
        NAME,
        lambda keys: set(keys) == {"kind", "v"},
        _read_changes,
        order=38,
        marker=re.compile(rb'"requests"'),
    ),
)
