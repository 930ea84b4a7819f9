"""netlift installed outside the checkout.

The new environment borrows this one's dependencies through a .pth file, which keeps the test quick.
Python does not read the .pth files of a folder added that way, so the checkout stays out of its reach.
"""

import ast
import csv
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from tests.conftest import ROOT

SOURCES = ("pipelines", "dags", "dbt_project", "expectations", "pyproject.toml", "README.md", ".gitignore")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def from_wheel(source):
    run(find_uv_bin(), "build", "--wheel", "--python", sys.executable, "--out-dir", source.parent, source)
    [wheel] = source.parent.glob("*.whl")
    return wheel


def from_git(source):
    git = ("git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.com")
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message", "Copy the checkout")
    return f"git+{source.as_uri()}"


def write_log(path):
    """Of 40 sessions each, 30 succeed for one model and 10 for the other."""
    sessions = [
        {
            "session_id": f"{model}{n}",
            "model": model,
            "success": n < wins,
            "turns": [{"user_input": "Fix it"}],
        }
        for model, wins in (("good", 30), ("poor", 10))
        for n in range(40)
    ]
    path.write_text("".join(json.dumps(session) + "\n" for session in sessions))


def install(package, folder):
    """Makes an environment with netlift alone, from a copy of the checkout that is then deleted."""
    source, venv = folder / "source", folder / "venv"
    source.mkdir(parents=True)
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    run(find_uv_bin(), "venv", "--python", sys.executable, venv)
    run(find_uv_bin(), "pip", "install", "--python", venv, "--no-deps", package(source))
    shutil.rmtree(source)
    return venv


def installed_files(venv):
    [site] = venv.glob("lib/python*/site-packages")
    files = [*site.glob("netlift/**/*"), *site.glob("netlift-*.dist-info/entry_points.txt")]
    return {
        file.relative_to(site).as_posix(): file.read_bytes()
        for file in files
        if file.is_file() and "__pycache__" not in file.parts
    }


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    return install(from_wheel, tmp_path_factory.mktemp("wheel"))


@pytest.mark.long
def test_an_install_from_git_has_the_wheels_files(venv, tmp_path):
    files = installed_files(install(from_git, tmp_path))
    assert "netlift/__main__.py" in files
    assert files == installed_files(venv)


@pytest.mark.long
def test_an_installed_copy_runs_without_activation(venv, tmp_path):
    [site] = venv.glob("lib/python*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    write_log(tmp_path / "log.jsonl")
    bare = {"cwd": tmp_path, "env": {"PATH": os.defpath, "HOME": str(tmp_path)}}

    run(venv / "bin/netlift", "run", "log.jsonl", **bare)

    with (tmp_path / "netlift-home/reports/latest/leaderboard.csv").open(encoding="utf-8-sig") as file:
        rows = [
            row for row in csv.DictReader(file) if (row["metric"], row["scope"]) == ("task_success", "all")
        ]
    assert {row["level"]: float(row["net_improvement"]) for row in rows} == pytest.approx(
        {"good": 0.25, "poor": -0.25}
    )
    script = "from netlift.workspace import bundled; print(bundled('dags'))"
    dags = Path(run(venv / "bin/python", "-c", script, **bare))
    assert dags.is_relative_to(venv.resolve())
    assert (dags / "netlift_nightly.py").exists()


def pulled_in(requirements, extra="", seen=None):
    """Each distribution, with each of its extras, that installing the requirements would bring."""
    seen = set() if seen is None else seen
    for requirement in map(Requirement, requirements):
        if requirement.marker is None or requirement.marker.evaluate({"extra": extra}):
            name = canonicalize_name(requirement.name)
            for wanted in {"", *requirement.extras}:
                if (name, wanted) not in seen:
                    seen.add((name, wanted))
                    pulled_in(metadata.requires(name) or (), wanted, seen)
    return seen


def test_the_declared_dependencies_bring_everything_that_is_imported():
    """Borrowed dependencies would hide an undeclared one."""
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    installed = {name for name, _ in pulled_in(declared)}
    imported = set()
    for file in [*ROOT.glob("pipelines/**/*.py"), *ROOT.glob("dags/*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    packages = {name.partition(".")[0] for name in imported} - {"netlift", *sys.stdlib_module_names}
    owners = metadata.packages_distributions()
    missing = {
        name for name in packages if installed.isdisjoint(map(canonicalize_name, owners.get(name, [name])))
    }
    assert missing == set()
