"""Three ways to run netlift, the cheapest first.

A small run takes about 8 CPU-seconds in a process that has done one before, and 23 in a new one.
"""

import io
import logging
import multiprocessing
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from netlift.cli import main

# Neither Polars nor DuckDB: their threads would not survive the fork.
SLOW_IMPORTS = ["great_expectations", "scipy.stats", "sklearn", "numba"]


def netlift(*arguments):
    """The command, from its entry point, in this process. The result is that of `subprocess.run`."""
    command, code = ["netlift", *map(str, arguments)], 0
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    # The command takes over its logger, which would hide later tests' messages from caplog.
    own_logger = patch.multiple(logging.getLogger("netlift"), handlers=[], propagate=True)
    with patch.object(sys, "argv", command), own_logger, redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    return subprocess.CompletedProcess(
        command, code, *(s.buffer.getvalue().decode() for s in (stdout, stderr))
    )


def forked(function, *arguments):
    """Calls a module's function in a process that has the libraries loaded, and returns the exit code.

    For kills, resource limits and file locks. It has the environment of the session's first such call.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(SLOW_IMPORTS)
    process = context.Process(target=function, args=arguments)
    process.start()
    process.join()
    return process.exitcode


def netlift_process(*arguments, **environment):
    """The command in a new interpreter: for what is read at start-up, and for all that libraries print."""
    command = [sys.executable, "-m", "netlift", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env={**os.environ, **environment})
