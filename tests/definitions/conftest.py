"""A workspace with the examples of docs/definitions.md, and a language model that answers its question."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from netlift import steps
from netlift.workspace import Workspace
from tests.coding import EDIT, PASS, REQUEST, ran, turn
from tests.conftest import ROOT
from tests.logs import write_log

SIZE = 80
EXCESS = "I also rewrote the billing module"


class Judge(BaseHTTPRequestHandler):
    """Says yes to a transcript that holds EXCESS, and finds no feedback in any message."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content, status = request["messages"][-1]["content"], 200
        if request["response_format"]["json_schema"]["name"] == "feedback":
            answer = {number: [] for number in json.loads(content)}
        else:
            self.server.asked.append(content)
            answer = {"answer": EXCESS in content, "evidence": EXCESS * (EXCESS in content)}
            status = self.server.status
        body = json.dumps({"choices": [{"message": {"content": json.dumps(answer)}}]}).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def running_judge():
    with ThreadingHTTPServer(("127.0.0.1", 0), Judge) as server:
        server.asked, server.status = [], 200
        llm = {"url": f"http://127.0.0.1:{server.server_port}/v1", "model": "judge", "retries": 0}
        server.settings = f"labeling: {json.dumps({'llm': llm})}\n"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def judge(running_judge):
    running_judge.asked, running_judge.status = [], 200
    return running_judge


def record(model, n, day="2026-06-01", turns=None):
    """Boreas apologises in half of its sessions, and overreaches and takes three turns in a quarter."""
    is_poor = model == "boreas" and n % 4 == 0
    reply = "Sorry, my mistake." if model == "boreas" and n % 2 == 0 else "Here is the change."
    first = turn(REQUEST, EDIT, PASS, ran(f"echo {n}"), reply=f"{reply} {EXCESS * is_poor}")
    return {
        "session_id": f"{model}-{n}",
        "user_id": f"user-{model}-{n}",
        "started_at": f"{day}T09:00:00Z",
        "model": model,
        "task_type": "coding",
        "complexity": "high" if n < SIZE // 2 else "low",
        "assignments": [{"arm": model, "unit": "session", "split": {"atlas": 0.5, "boreas": 0.5}}],
        "success": n % 3 > 0,
        "turns": [
            first,
            *[turn("Now add a flag for the time zone")] * ((turns or (3 if is_poor else 1)) - 1),
        ],
    }


def blocks(language):
    page = (ROOT / "docs/definitions.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.fixture(scope="session")
def documented(tmp_path_factory, running_judge):
    """Users rate atlas 5 or 4, and boreas 2 or 3. The last 16 sessions of each have no rating."""
    workspace = Workspace(tmp_path_factory.mktemp("definitions") / "Ann's home")
    workspace.create()
    settings = "".join(blocks("yaml")).replace("estimation:\n", "estimation:\n  permutations: 0\n")
    workspace.settings.write_text(settings + running_judge.settings)
    ratings = [f"atlas-{n},{5 - n % 2}\nboreas-{n},{2 + n % 2}\n" for n in range(1, SIZE - 16)]
    (workspace.root / "csat.csv").write_text("".join([*blocks("csv"), *ratings]))
    workspace.models.mkdir()
    (workspace.models / "turn_gaps.sql").write_text(*blocks("sql"))
    write_log(workspace.inbox / "a.jsonl", *(record(m, n) for m in ("atlas", "boreas") for n in range(SIZE)))
    running_judge.status = 200
    steps.run(workspace)
    return workspace
