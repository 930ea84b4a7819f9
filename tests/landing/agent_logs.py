"""Small logs of coding agents, with a chosen folder and text."""

import json

import duckdb

from netlift.assembly import merge
from tests.landing.lakes import lake_of


def claude_code(name, folder, *said, branch="main", day=1, **fields):
    """Lines in which the user says each text, or the agent runs each (command, output)."""
    bodies = []
    for number, each in enumerate(said or ["Fix the date test"]):
        if isinstance(each, str):
            bodies += [("user", each), ("assistant", [{"type": "text", "text": "Done."}])]
        else:
            call = {"type": "tool_use", "id": f"c{number}", "name": "Bash", "input": {"command": each[0]}}
            result = {"type": "tool_result", "tool_use_id": f"c{number}", "content": each[1]}
            bodies += [("assistant", [call]), ("user", [result])]
    return [
        {
            "type": role,
            "sessionId": name,
            "uuid": f"{name}-{fields.get('agentId')}-{number}",
            "timestamp": f"2026-06-{day:02}T09:{number:02}:00Z",
            "cwd": folder,
            "gitBranch": branch,
            "message": {"role": role, "model": "atlas", "content": content},
            **fields,
        }
        for number, (role, content) in enumerate(bodies)
    ]


def codex(name, folder, remote, day=1):
    header = {"id": name, "cwd": folder, "git": {"repository_url": remote, "branch": "main"}}
    payloads = {"session_meta": header, "event_msg": {"type": "user_message", "message": "Fix it"}}
    time = f"2026-06-{day:02}T09:00:00Z"
    return [{"timestamp": time, "type": kind, "payload": payload} for kind, payload in payloads.items()]


def as_lines(records):
    return "\n".join(map(json.dumps, records))


def assembled(workspace, columns):
    """Some columns of each session of the lake, by its id."""
    with duckdb.connect() as database:
        merge.open_fragments(database, lake_of(workspace))
        merge.find_work(database, "2100-01-01", None)
        merge.assemble(database, lake_of(workspace))
        rows = database.execute(f"select session_id, {columns} from landed.sessions").fetchall()
    return {name: rest[0] if len(rest) == 1 else tuple(rest) for name, *rest in rows}
