"""A gigabyte of real Claude Code logs, twice, against a json.loads loop and ccusage.

The logs under REAL_LOGS, or else those of ../shared, are copied with new ids until they fill it.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import duckdb

from tests.benchmarks.measuring import Targets, bare_loop, run_netlift

SHARED_LOGS = Path(__file__).resolve().parents[3] / "shared" / "logs" / "claude-code"
CCUSAGE = "ccusage@20.0.24"
GIGABYTE = 10**9

# The first four characters of a UUID, or of the id of a message, a request or a call.
_ID_START = re.compile(
    rb"[0-9a-f]{4}(?=[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)"
    rb'|(?<="msg_)\w{4}|(?<="req_)\w{4}|(?<="toolu_)\w{4}'
)


def fill(originals: list[Path], folder: Path) -> None:
    size = GIGABYTE
    for copy in count():
        (folder / str(copy)).mkdir(parents=True)
        for number, path in enumerate(originals):
            content = path.read_bytes()
            content = _ID_START.sub(b"%04x" % copy, content) if copy else content
            size -= (folder / str(copy) / f"{number}.jsonl").write_bytes(content)
            if size <= 0:
                return


def run_ccusage(scratch: Path) -> tuple[float, float]:
    """Its seconds and its total cost. It gets an empty home, so that it finds no other logs."""
    install = ["npm", "install", "--prefix", str(scratch), "--silent", "--no-audit", "--ignore-scripts"]
    subprocess.run([*install, CCUSAGE], check=True)
    (empty := scratch / "empty").mkdir()
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(empty),
        "CLAUDE_CONFIG_DIR": str(scratch / "claude"),
    }
    command = [str(scratch / "node_modules/.bin/ccusage"), "claude", "daily", "--offline", "--json"]
    started = time.perf_counter()
    done = subprocess.run(command, env=environment, cwd=empty, capture_output=True, check=True)
    return time.perf_counter() - started, json.loads(done.stdout)["totals"]["totalCost"]


def main() -> None:
    source, targets = Path(os.environ.get("REAL_LOGS") or SHARED_LOGS), Targets()
    if not (originals := sorted(source.rglob("*.jsonl"))):
        sys.exit(f"There are no logs in {source}. Set REAL_LOGS to a folder of Claude Code's logs.")
    with tempfile.TemporaryDirectory() as name:
        logs, home = Path(name, "claude", "projects"), Path(name, "home")
        fill(originals, logs)
        loop = bare_loop(sorted(logs.rglob("*.jsonl")))
        first = run_netlift("Real logs", [logs], home)
        targets.at_most(3, first.seconds / loop, "times the loop")
        again = run_netlift("Again, with nothing new", [logs], home)
        targets.at_most(0.15, again.seconds / first.seconds, "of the first run")
        with duckdb.connect(home / "warehouse.duckdb", read_only=True) as warehouse:
            ((ours,),) = warehouse.execute("select sum(cost_usd) from sessions").fetchall()
        seconds, theirs = run_ccusage(Path(name))
        print(f"{CCUSAGE}, which only counts tokens: {seconds:.1f} s, {seconds / loop:.2f} times the loop")
        print(f"  cost ${theirs:,.2f}; netlift's is ${ours:,.2f}, {ours / theirs - 1:+.1%}")
    targets.finish()


if __name__ == "__main__":
    main()
