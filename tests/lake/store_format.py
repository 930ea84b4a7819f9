"""Stores a small simulated lake of today's format version: `python -m tests.lake.store_format`.

Run it once for each new version. The archives of released versions must never be made again.
"""

import os
import tarfile
import tempfile
from datetime import date
from pathlib import Path

from netlift import steps
from netlift.privacy.pseudonyms import KEY_VARIABLE
from netlift.privacy.retention import advance_horizon
from netlift.steps.forget import forget
from netlift.workspace import FORMAT_VERSION, Workspace
from tests.landing.lakes import configure, lake_of
from tests.logs import perform, session, write_log

ARCHIVES = Path(__file__).with_name("formats")
KEY = "a key for simulated logs"
SETTINGS = {"side_tables": [{"path": "outcomes.csv"}], "estimation": {"permutations": 0}}
# None of these may ever land again.
GONE = [
    session("forgotten", user_id="ada"),
    session("withdrawn"),
    session("expired", day="2019-01-01"),
]


def simulated(name):
    record = session(name, "Fix the date test", "This is useless, you broke everything", user_id="bob")
    failed = {
        "type": "shell_execution",
        "command": "pytest",
        "result": {"return_code": 1, "output": "1 failed"},
    }
    record["turns"][0]["agent_actions"] = [failed]
    return record


def fill(workspace):
    configure(workspace, **SETTINGS, privacy={"keep_text": False})
    write_log(
        workspace.root / "outcomes.csv", "session_id,success", "textless,true", "worded,false", "expired,true"
    )
    write_log(workspace.inbox / "a.jsonl", simulated("textless"), *GONE, session("withdrawn", consent=False))
    advance_horizon(lake_of(workspace), date(2020, 1, 1))
    perform(workspace, ["land", "label"])
    forget(workspace, ["ada"])
    lake_of(workspace).checkpoint(0)
    configure(workspace, **SETTINGS)
    write_log(workspace.inbox / "b.jsonl", simulated("worded"))
    steps.run(workspace)


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    os.environ[KEY_VARIABLE] = KEY
    ARCHIVES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        fill(workspace := Workspace(Path(folder)))
        with tarfile.open(ARCHIVES / f"{FORMAT_VERSION}.tar.xz", "x:xz") as archive:
            archive.add(workspace.lake, "lake", filter=anonymous)
