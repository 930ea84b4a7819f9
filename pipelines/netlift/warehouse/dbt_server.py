"""The program that `dbt_process` starts. It ends when its input closes, so it never outlives a killed run."""

import gc
import os
import queue
import signal
import sys
import threading
from importlib import import_module
from typing import Any

import msgspec

from netlift.warehouse.dbt_process import Command, Node, Outcome

# Paths are relative, so that dbt's saved parse holds for a project that is copied or moved.
_OPTIONS = (
    *("--project-dir", ".", "--profiles-dir", ".", "--target-path", "target", "--log-path", "../logs"),
    *("--log-level", "none", "--log-level-file", "info", "--no-use-colors"),
    *("--no-send-anonymous-usage-stats", "--no-version-check", "--no-write-json", "--partial-parse"),
)


def serve() -> None:
    # A signal to the whole group is for the run, which may finish its batch before it ends this process.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    # dbt keeps millions of objects, and Python's default scans them again and again.
    gc.set_threshold(100_000, 20, 100)
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    commands: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[commands], daemon=True).start()
    for name in ("dbt.cli.main", "dbt.task.build", "dbt.adapters.duckdb", "netlift.warehouse.prices"):
        import_module(name)
    while True:
        answers.write(msgspec.json.encode(_run(msgspec.json.decode(commands.get(), type=Command))) + b"\n")
        answers.flush()


def _listen(commands: "queue.SimpleQueue[bytes]") -> None:
    for line in os.fdopen(os.dup(sys.stdin.fileno()), "rb"):
        commands.put(line)
    os._exit(0)


def _run(command: Command) -> Outcome:
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import dbtRunner

    os.environ.update(command.variables)
    os.chdir(command.project)
    try:
        outcome: Any = dbtRunner().invoke([*command.arguments, *_OPTIONS])
    finally:
        DuckDBConnectionManager.close_all_connections()
    results = getattr(outcome.result, "results", ())
    return Outcome(outcome.success, str(outcome.exception or ""), [_describe(result) for result in results])


def _describe(result: Any) -> Node:
    node = result.node
    failure = str(result.message) if result.status in ("error", "fail") else None
    ran = Node(node.name, str(node.resource_type), node.original_file_path, failure)
    if ran.kind != "model":
        return ran
    return msgspec.structs.replace(
        ran,
        relation=node.relation_name,
        code=node.raw_code,
        description=node.description,
        columns={name: column.description for name, column in node.columns.items()},
        has_hooks=any(node.config.get(name) for name in ("pre_hook", "post_hook", "sql_header")),
    )


if __name__ == "__main__":
    serve()
