"""Takes the flags of Claude Code or Codex, by the name that it is run under, and only writes a log."""

import argparse
import json
import os
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path


def write(name, records):
    path = Path(os.environ["CODEX_HOME"], "sessions/2026/06/01", f"rollout-{name}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    now = datetime.now(UTC).isoformat()
    path.write_text("".join(json.dumps({"timestamp": now, **record}) + "\n" for record in records))


def rollout(name, model, prompt, folder=None, source="cli"):
    payloads = [
        ("session_meta", {"id": name, "cwd": folder or str(Path.cwd()), "source": source}),
        ("turn_context", {"model": model}),
        ("event_msg", {"type": "user_message", "message": prompt}),
        ("response_item", {"type": "message", "role": "assistant", "content": "Done."}),
    ]
    write(name, [{"type": kind, "payload": payload} for kind, payload in payloads])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--model", required=True)
    parser.add_argument("--session-id")
    parser.add_argument("prompt")
    given = parser.parse_args()
    if given.prompt == "quit":
        sys.exit(7)
    if Path(sys.argv[0]).name == "claude":
        messages = [("user", given.prompt), ("assistant", "Done.")]
        write(
            given.session_id,
            [
                {
                    "type": role,
                    "sessionId": given.session_id,
                    "message": {"model": given.model, "content": text},
                }
                for role, text in messages
            ],
        )
    else:
        if given.prompt == "crowded":
            rollout("elsewhere", given.model, "Not launched", folder="/srv/other")
            rollout("by-hand", "another-model", "Not launched")
            rollout("helper", given.model, "Not launched", source={"subagent": "review"})
        rollout(str(uuid.uuid4()), given.model, given.prompt)
