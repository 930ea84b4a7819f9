"""Setting up, starting and watching Airflow's services.

`airflow standalone` is not used, because it serves task logs on every interface.
"""

import http.client
import json
import logging
import math
import os
import secrets
import shlex
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import filelock

from netlift.errors import NetliftError, UsageError
from netlift.local_airflow import backends
from netlift.local_airflow.backends import HOST
from netlift.local_airflow.processes import Processes
from netlift.workspace import Workspace, bundled

log = logging.getLogger(__name__)

AIRFLOW = (sys.executable, "-P", "-m", "airflow")
USER = "admin"
STARTUP_SECONDS = 300
SETUP = {
    "migrate": ("db", "migrate"),
    "pool": ("pools", "set", "netlift_writer", "1", "One writer at a time in the netlift workspace"),
    "dags": ("dags", "reserialize"),
    # Reserializing succeeds even when a DAG cannot be imported.
    "import-errors": ("dags", "list-import-errors"),
}
# Each worker's queues. The second could be on another machine.
WORKERS = {"worker-1": "netlift_workspace,default", "worker-2": "default"}


@dataclass(frozen=True)
class Login:
    url: str
    user: str
    password: str
    home: Path


def serve(
    workspace: Workspace, port: int, on_ready: Callable[[Login], None], *, cluster: bool = False
) -> None:
    """Runs Airflow on loopback until Ctrl-C, SIGTERM or SIGHUP, and leaves no process behind."""
    workspace.create()
    home = workspace.root / "airflow"
    home.mkdir(exist_ok=True, mode=0o700)
    (home / "logs").mkdir(exist_ok=True)
    with _exclusive_lock(home), _stop_signals() as signals, suppress(_StopRequestedError):
        _require_free(port)
        login = Login(f"http://{HOST}:{port}", USER, _password(home / "passwords.json"), home)
        settings = _settings(workspace, home, port)
        is_new_cluster = False
        if cluster:
            postgres, redis = backends.prepare(home)
            is_new_cluster = postgres.is_new
            settings |= _cluster_settings(postgres, redis)
        _export(settings, home / "environment.sh")
        with Processes(home, _inherited() | settings) as processes:
            airflow = _Airflow(home, processes, signals)
            if cluster:
                if is_new_cluster:
                    airflow.set_up("initdb", postgres.initialise, postgres.user)
                airflow.start("postgres", postgres.command, postgres.user)
                airflow.start("redis", redis.command)
                airflow.wait(postgres.is_ready, STARTUP_SECONDS)
            for name, arguments in SETUP.items():
                airflow.set_up(name, [*AIRFLOW, *arguments])
            if is_new_cluster:
                # Its first batch would land all history on one worker.
                airflow.set_up("pause", [*AIRFLOW, "dags", "pause", "netlift_intraday"])
            # The scheduler may launch a task at once, which fails unless the API server answers.
            airflow.start("api-server", [*AIRFLOW, "api-server"])
            airflow.wait(lambda: _healthy(port, "metadatabase"), STARTUP_SECONDS)
            airflow.start("dag-processor", [*AIRFLOW, "dag-processor"])
            for name in WORKERS if cluster else ():
                airflow.start(name, _worker(name, home))
            airflow.start("scheduler", [*AIRFLOW, "scheduler", "--skip-serve-logs"])
            airflow.wait(lambda: _healthy(port, "scheduler"), STARTUP_SECONDS)
            on_ready(login)
            airflow.wait(lambda: False, math.inf)


class _StopRequestedError(Exception):
    pass


class _Airflow:
    def __init__(self, home: Path, processes: Processes, signals: list[int]) -> None:
        self._home = home
        self._processes = processes
        self._signals = signals
        self._services: dict[str, subprocess.Popen[bytes]] = {}

    def set_up(self, name: str, command: Sequence[str], user: str | None = None) -> None:
        process = self._processes.start(command, self._log(name), user)
        self.wait(lambda: process.poll() is not None, STARTUP_SECONDS)
        self._processes.release(process)
        if process.returncode:
            raise NetliftError(f"Setting up Airflow failed. See {self._log(name)}.")

    def start(self, service: str, command: Sequence[str], user: str | None = None) -> None:
        self._services[service] = self._processes.start(command, self._log(service), user)

    def wait(self, until: Callable[[], bool], seconds: float) -> None:
        """Waits while watching for a signal, and for a service that dies."""
        deadline = time.monotonic() + seconds
        while not self._signals:
            if until():
                return
            for name, process in self._services.items():
                if process.poll() is None:
                    continue
                if name in WORKERS and process.returncode < 0:
                    log.warning("%s was killed, and is started again.", name)
                    self._processes.release(process)
                    self.start(name, _worker(name, self._home))
                else:
                    raise NetliftError(f"Airflow's {name} stopped. See {self._log(name)}.")
            if time.monotonic() > deadline:
                raise NetliftError(f"Airflow was not ready in {seconds} s. See {self._home / 'logs'}.")
            time.sleep(0.2)
        raise _StopRequestedError

    def _log(self, name: str) -> Path:
        return self._home / "logs" / f"{name}.log"


def _worker(name: str, home: Path) -> list[str]:
    pid = home / f"{name}.pid"
    pid.unlink(missing_ok=True)
    options = "--concurrency", "1", "--skip-serve-logs", "--without-mingle", "--without-gossip"
    naming = "--celery-hostname", f"{name}@%h", "--pid", str(pid)
    return [*AIRFLOW, "celery", "worker", "--queues", WORKERS[name], *naming, *options]


def _inherited() -> dict[str, str]:
    # Settings meant for another Airflow would have us migrate its database.
    return {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}


def _export(settings: dict[str, str], file: Path) -> None:
    """For a shell to source, so that its `airflow` commands reach this Airflow."""
    file.touch(mode=0o600)
    file.write_text("".join(f"export {name}={shlex.quote(value)}\n" for name, value in settings.items()))


def _cluster_settings(postgres: backends.Postgres, redis: backends.Redis) -> dict[str, str]:
    return {
        "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
        "AIRFLOW__CORE__PARALLELISM": "4",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": postgres.url,
        "AIRFLOW__CELERY__RESULT_BACKEND": f"db+{postgres.url}",
        "AIRFLOW__CELERY__BROKER_URL": redis.url,
        # The default is one second, which a busy machine misses.
        "AIRFLOW__CELERY__OPERATION_TIMEOUT": "30",
        # The default starts a process for each core whenever it sends or polls tasks.
        "AIRFLOW__CELERY__SYNC_PARALLELISM": "1",
        "AIRFLOW__CELERY__EXTRA_CELERY_CONFIG": json.dumps({"imports": ["netlift.local_airflow.preloading"]}),
        # How soon a killed worker's task is tried again. The default is five minutes.
        "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "30",
    }


def _settings(workspace: Workspace, home: Path, port: int) -> dict[str, str]:
    no_proxy = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), HOST]))
    return {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]),
        # Tasks report to the API server over HTTP.
        "no_proxy": no_proxy,
        "NO_PROXY": no_proxy,
        "NETLIFT_HOME": str(workspace.root),
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__API__HOST": HOST,
        "AIRFLOW__API__PORT": str(port),
        "AIRFLOW__API__BASE_URL": f"http://{HOST}:{port}",
        "AIRFLOW__CORE__DAGS_FOLDER": str(bundled("dags")),
        "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__PARALLELISM": "2",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(home / "passwords.json"),
        # A step that takes every core can keep the API server from answering in the default 5 seconds.
        "AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT": "30",
        # A task cut short by a stop holds the only slot of the pool until it is found.
        "AIRFLOW__SCHEDULER__ORPHANED_TASKS_CHECK_INTERVAL": "30",
        # The DAG files change only with netlift itself.
        "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "300",
        # airflow.cfg keeps the paths of its first start, which are wrong once the workspace moves.
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{home / 'airflow.db'}",
        "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(home / "logs"),
        "AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY": str(home / "logs" / "dag_processor"),
    }


def _password(file: Path) -> str:
    if not file.exists():
        file.touch(mode=0o600)
        file.write_text(json.dumps({USER: secrets.token_hex(12)}))
    try:
        return str(json.loads(file.read_bytes())[USER])
    except (KeyError, TypeError, ValueError) as error:
        raise NetliftError(f"{file} holds no password for {USER}. Delete it to get a new one.") from error


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise UsageError(f"Cannot listen on port {port}: {reason}. Choose another with --port.") from error


def _healthy(port: int, part: str) -> bool:
    try:
        with closing(http.client.HTTPConnection(HOST, port, timeout=2)) as connection:
            connection.request("GET", "/api/v2/monitor/health")
            health = json.load(connection.getresponse())
        return bool(health[part]["status"] == "healthy")
    except (OSError, http.client.HTTPException, KeyError, ValueError):
        return False


@contextmanager
def _exclusive_lock(home: Path) -> Iterator[None]:
    lock = filelock.FileLock(home / "netlift.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise NetliftError(f"Airflow is already running for {home.parent}. Stop that one first.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _stop_signals() -> Iterator[list[int]]:
    """The signals received. They raise nothing, so a second Ctrl-C cannot cut the shutdown short."""
    received: list[int] = []
    previous = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        # `nohup` asks to outlive the terminal.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
