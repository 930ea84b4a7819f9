"""The PostgreSQL and the Redis of a local cluster. Each has a generated password, and serves loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from netlift.errors import UsageError

HOST = "127.0.0.1"
_INSTALL = "Install them with: sudo apt-get install postgresql redis-server"


@dataclass(frozen=True)
class Postgres:
    programs: Path
    folder: Path
    port: int
    # The account that runs it, if not the current one.
    user: str | None

    @property
    def is_new(self) -> bool:
        return not (self.folder / "data" / "PG_VERSION").exists()

    @property
    def url(self) -> str:
        password = (self.folder / "password").read_text()
        return f"postgresql+psycopg2://airflow:{password}@{HOST}:{self.port}/postgres"

    @property
    def initialise(self) -> list[str]:
        options = "--username=airflow", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"
        places = f"--pgdata={self.folder / 'data'}", f"--pwfile={self.folder / 'password'}"
        return [str(self.programs / "initdb"), *options, *places]

    @property
    def command(self) -> list[str]:
        listening = "-h", HOST, "-p", str(self.port), "-k", ""
        return [str(self.programs / "postgres"), "-D", str(self.folder / "data"), *listening]

    def is_ready(self) -> bool:
        command = [str(self.programs / "pg_isready"), "-q", "-h", HOST, "-p", str(self.port)]
        return subprocess.run(command, check=False).returncode == 0


@dataclass(frozen=True)
class Redis:
    command: list[str]
    url: str


def prepare(home: Path) -> tuple[Postgres, Redis]:
    """Finds the programs, and writes their files. Nothing is started."""
    try:
        for provider in ("celery", "postgres", "redis"):
            metadata.version(f"apache-airflow-providers-{provider}")
    except metadata.PackageNotFoundError:
        raise UsageError(
            "A cluster needs the extra `cluster`. Install it with: pip install '.[cluster]'"
        ) from None
    programs, redis = postgres_programs(), shutil.which("redis-server")
    if programs is None or redis is None:
        raise UsageError(f"A cluster needs PostgreSQL and Redis. {_INSTALL}")
    with socket.create_server((HOST, 0)) as first, socket.create_server((HOST, 0)) as second:
        ports = first.getsockname()[1], second.getsockname()[1]
    return _postgres(programs, home, ports[0]), _redis(redis, home, ports[1])


def postgres_programs() -> Path | None:
    """Debian keeps them off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = shutil.which("initdb") or (debian[-1] if debian else None)
    return Path(found).resolve().parent if found else None


def _postgres(programs: Path, home: Path, port: int) -> Postgres:
    # It refuses to run as root, and another user cannot reach into the workspace.
    user = "postgres" if os.geteuid() == 0 else None
    folder = home / "postgres"
    if not (folder / "password").exists():
        if user:
            folder.unlink(missing_ok=True)
            folder.symlink_to(tempfile.mkdtemp(prefix="netlift-postgres-", dir="/var/tmp"))
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / "password").write_text(secrets.token_hex(16))
        if user:
            shutil.chown(folder, user)
            shutil.chown(folder / "password", user)
    return Postgres(programs, folder.resolve(), port, user)


def _redis(program: str, home: Path, port: int) -> Redis:
    # In a file, since anyone can read a command line. Airflow queues again what a restart loses.
    password, settings = secrets.token_hex(16), home / "redis.conf"
    settings.touch(mode=0o600)
    settings.write_text(f'bind {HOST}\nport {port}\nrequirepass {password}\nsave ""\n')
    return Redis([program, str(settings)], f"redis://:{password}@{HOST}:{port}/0")
