import subprocess
import sys

import psutil

PARENT = """
import os, pathlib, sys
from netlift.local_airflow.processes import Processes

with Processes(pathlib.Path.cwd(), os.environ) as processes:
    print(processes.start(["sleep", "600"], pathlib.Path("log")).pid, flush=True)
    sys.stdin.read()
"""


def test_servers_end_when_their_parent_is_killed(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PARENT], cwd=tmp_path, **pipes) as parent:
        server = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        # The watchdog shares this pipe, so it ends when the watchdog has.
        parent.stdout.read()
    assert not server.is_running() or server.status() == psutil.STATUS_ZOMBIE
