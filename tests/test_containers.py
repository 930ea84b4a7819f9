"""The Dockerfile and the Compose file, as far as they can be judged with no container engine."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from netlift.local_airflow.server import WORKERS
from tests.conftest import ROOT, require

SECRETS = {
    name: f"given-{name}"
    for name in ("AIRFLOW_PASSWORD", "AIRFLOW_SECRET", "POSTGRES_PASSWORD", "REDIS_PASSWORD")
}


def compose(variables):
    require(program := shutil.which("docker-compose"), "docker-compose")
    command = [
        program,
        "--file",
        ROOT / "compose.yaml",
        "--env-file",
        os.devnull,
        "config",
        "--format",
        "json",
    ]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = compose(SECRETS)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("name", SECRETS)
def test_no_password_has_a_default(name):
    done = compose(SECRETS | {name: ""})
    assert done.returncode != 0
    assert name in done.stderr


def test_only_the_api_server_is_published_and_on_loopback(services):
    published = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", ())]
    assert published == [("api-server", "127.0.0.1")]


def test_workers_take_keys_and_endpoints_from_the_env_file(tmp_path):
    require(program := shutil.which("docker-compose"), "docker-compose")
    given = {"AWS_ENDPOINT_URL": "http://127.0.0.1:9000", "LABEL_API_KEY": "dummy", "OWN_KEY": "dummy"}
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in (SECRETS | given).items()))
    shutil.copy(ROOT / "compose.yaml", tmp_path)
    shown = subprocess.check_output([program, "config", "--format", "json"], cwd=tmp_path, env={})
    for worker in ("workspace-worker", "shard-worker"):
        assert given.items() <= json.loads(shown)["services"][worker]["environment"].items()


def test_every_queue_has_a_worker(services):
    commands = [each["command"] for each in services.values() if "--queues" in (each["command"] or ())]
    queues = {command[command.index("--queues") + 1] for command in commands}
    assert queues == {queue for listed in WORKERS.values() for queue in listed.split(",")}


def test_the_dockerfile_passes_its_linter():
    # Its slow checks would ask a registry about the base image.
    linter = Path(sysconfig.get_path("scripts")) / "tally"
    options = "--slow-checks", "off", "--fail-level", "warning", "--context", ROOT
    done = subprocess.run([linter, "lint", *options, ROOT / "Dockerfile"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
