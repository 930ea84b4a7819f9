"""Where agents keep their logs, so that a search finds those and leaves their keys and settings unopened."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

SQLITE = b"SQLite format 3\0"
WRITE_AHEAD_LOG = "-wal"

# Hidden, but an agent's own.
_HOMES = frozenset((".claude", ".codex", ".gemini", ".copilot", ".pi", ".qwen", ".cline"))
_EXTENSIONS = ("saoudrizwan.claude-dev", "rooveterinaryinc.roo-cline")
_IN_AN_EDITOR = (
    "workspaceStorage/*/chatSessions",
    "globalStorage/emptyWindowChatSessions",
    *(f"globalStorage/{extension}/tasks" for extension in _EXTENSIONS),
)
# Hidden folders that many programs share. Only these ways through them are followed.
_ROUTES = tuple(
    route.split("/")
    for route in (
        ".local/share/opencode",
        *(
            f"{editor}/User/{place}"
            for editor in (".config/*", ".vscode-server*/data")
            for place in _IN_AN_EDITOR
        ),
    )
)
# An agent's folder, and what the paths of the logs in it end with.
_LOGS = tuple(
    (re.compile(f"/(?:{folder})/"), re.compile(rf"(?:{ending})(?:\.(?:gz|zstd?))?\Z"))
    for folder, ending in (
        (r"\.copilot|\.pi", r"\.jsonl"),
        (r"\.qwen", r"\.jsonl|/chats/session-[^/]+\.json"),
        (r"\.cline|" + "|".join(map(re.escape, _EXTENSIONS)), r"[._]messages\.json"),
        (r"\.local/share/opencode", r"\.db(?:-wal)?|/ses_[^/]+\.json"),
        # The Copilot extension keeps a second, poorer copy of each chat here.
        ("User/workspaceStorage", r"/chatSessions/[^/]+"),
    )
)
# Files that are read as part of another, with how the other's name ends.
_COMPANIONS = (
    (re.compile(r"-(?:wal|shm|journal)(?=(?:\.(?:gz|zstd?))?\Z)"), ""),
    (
        re.compile(r"(?<=/)(?:api_conversation_history|task_metadata|history_item)\.json"),
        "ui_messages.json",
    ),
)


def is_hidden(parts: Sequence[str], named: Collection[str] = (), *, may_lead_on: bool = False) -> bool:
    """Whether a path below a source passes through a hidden folder that leads to no agent's logs.

    A folder that is only part of the way to logs counts as hidden, unless the caller checks what it holds.
    """
    return any(
        part.startswith(".")
        and part not in _HOMES
        and part not in named
        and not any(
            (may_lead_on or len(parts) - index >= len(route)) and all(map(fnmatchcase, parts[index:], route))
            for route in _ROUTES
        )
        for index, part in enumerate(parts)
    )


def is_agents_other_file(path: str) -> bool:
    """Whether a file is in an agent's folder without being a log: a key, a setting or a cache."""
    return any(folder.search(path) and not ending.search(path) for folder, ending in _LOGS)


def main_file(path: str) -> str | None:
    """The file that this one would be read with, such as the database of a write-ahead log."""
    return next((ending.sub(other, path) for ending, other in _COMPANIONS if ending.search(path)), None)
