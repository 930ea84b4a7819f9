"""Sources and the lake on S3-compatible storage."""

import gzip
import json
import socket
from contextlib import closing

import polars as pl
import pytest

from netlift.config import load_config
from netlift.errors import NetliftError, UsageError
from netlift.lake import Lake, open_lake
from netlift.landing.ledger import read_files
from netlift.landing.scope import find_scope
from netlift.steps.forget import forget
from tests.logs import built, perform, session, write_log
from tests.processes import netlift, netlift_process
from tests.readers import test_opencode as opencode
from tests.s3 import Bucket, local_s3


@pytest.fixture(scope="module")
def endpoint():
    with local_s3() as endpoint:
        yield endpoint


@pytest.fixture
def bucket(endpoint, workspace):
    bucket = Bucket(endpoint)
    bucket.configure(workspace)
    return bucket


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def landed(workspace):
    lake = open_lake(workspace)
    return sorted(lake.read(lake.parts("fragments"))["session_id"])


def test_objects_are_landed_and_assembled_with_no_lake_on_disk(bucket, workspace):
    bucket.put("logs/a.jsonl", lines(session("a", "Fix it", "That works, thanks")))
    bucket.put("logs/june #1//b [final]%20.jsonl.gz", gzip.compress(lines(session("b"))))
    bucket.put("outcomes.csv", b"session_id,success\nb,true\n")
    bucket.configure(workspace, f"side_tables: [{{path: '{bucket.url}/outcomes.csv'}}]")

    perform(workspace, ["land", "label"])

    assert built(workspace, "select session_id, success from landed.sessions order by 1") == [
        ("a", None),
        ("b", True),
    ]
    assert not workspace.lake.exists()


def test_only_changed_objects_are_read_again_even_within_a_second(bucket, workspace):
    bucket.put("logs/same.jsonl", lines(session("s")))
    bucket.put("logs/changing.jsonl", lines(session("a")))
    perform(workspace, ["land"])
    bucket.put("logs/changing.jsonl", lines(session("b")))
    perform(workspace, ["land"])

    assert landed(workspace) == ["a", "b", "s"]
    assert read_files(open_lake(workspace))["run_id"].n_unique() == 2


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("logs", ["logs/.claude/c.jsonl", "logs/a.jsonl", "logs/june/b.json"]),
        ("logs/june/", ["logs/june/b.json"]),
        ("logs/a.jsonl", ["logs/a.jsonl"]),
        ("logs/*.jsonl", ["logs/a.jsonl"]),
        ("logs/**/*.json", ["logs/june/b.json"]),
        ("logs/**.json", ["logs/june/b.json"]),
        ("logs/j*", ["logs/june/b.json"]),
        ("logs/.tmp", ["logs/.tmp/d.jsonl"]),
        ("old [1]", ["old [1]/f.jsonl"]),
        ("lake", []),
        ("nothing", []),
    ],
)
def test_a_source_is_a_key_a_prefix_or_a_glob(bucket, workspace, pattern, expected):
    for key in ("a.jsonl", "june/b.json", ".claude/c.jsonl", ".tmp/d.jsonl"):
        bucket.put(f"logs/{key}", b"{}")
    for key in ("logs-old/e.jsonl", "old [1]/f.jsonl", "lake/format.json"):
        bucket.put(key, b"{}")
    # What a console makes for a new folder.
    bucket.client.call_s3("put_object", Bucket=bucket.url[5:], Key="logs/june/", Body=b"")

    scope = find_scope(workspace, load_config(workspace), [f"{bucket.url}/{pattern}"])

    assert [str(file.path) for file in scope.files] == [f"{bucket.url}/{key}" for key in expected]


def test_a_database_is_read_with_its_write_ahead_log(bucket, workspace, tmp_path):
    with closing(opencode.open_store(tmp_path / "store.db")) as database:
        opencode.store(database, "ses_1", opencode.MESSAGES)
        for name in ("store.db", "store.db-wal"):
            bucket.put(f"logs/{name}", (tmp_path / name).read_bytes())
    perform(workspace, ["land"])
    assert (landed(workspace), read_files(open_lake(workspace)).height) == (["ses_1"], 1)


def test_objects_can_be_excluded(bucket, workspace):
    for name in "ab":
        bucket.put(f"logs/{name}/log.jsonl", lines(session(name)))
    bucket.configure(workspace, f"exclude: {{files: ['{bucket.url}/logs/b']}}")
    perform(workspace, ["land"])
    assert landed(workspace) == ["a"]


def test_a_url_on_the_command_line_gets_its_sources_settings(bucket, workspace):
    bucket.put("logs/a.jsonl", lines(session("a")))
    workspace.settings.write_text(f"sources: [{{path: '{bucket.url}/logs', namespace: team}}]")
    done = netlift("inspect", f"{bucket.url}/logs/a.jsonl", "--json", "--home", workspace.root)
    assert json.loads(done.stdout)["session_id"] == "team/a"


def test_a_commit_never_replaces_another_workspaces(bucket, monkeypatch):
    first, second = (Lake(f"{bucket.url}/lake", bucket.endpoint) for _ in range(2))
    kept = first.write("t", pl.DataFrame({"x": [1]}))
    # Both have listed the manifests before either writes.
    monkeypatch.setattr(second, "_manifest_names", list)
    first.commit([kept])
    with pytest.raises(NetliftError):
        second.commit([second.write("t", pl.DataFrame({"x": [2]}))])
    assert Lake(first.url, bucket.endpoint).parts() == [kept]


def test_a_lake_on_disk_is_not_left_behind_and_can_be_copied(endpoint, workspace):
    write_log(workspace.inbox / "a.jsonl", session("a"))
    perform(workspace, ["land"])
    bucket = Bucket(endpoint)
    bucket.configure(workspace)
    with pytest.raises(UsageError, match="Copy that folder"):
        perform(workspace, ["land"])

    bucket.client.put(f"{workspace.lake}/", f"{bucket.url}/lake/", recursive=True)
    bucket.put("logs/b.jsonl", lines(session("b")))
    perform(workspace, ["land"])
    assert landed(workspace) == ["a", "b"]


@pytest.mark.parametrize(
    "setting", ["storage: {lake: 's3://missing/lake'}", "sources: [{path: 's3://missing'}]"]
)
def test_a_missing_bucket_is_named(bucket, workspace, setting):
    workspace.settings.write_text(setting)
    with pytest.raises(NetliftError, match=r"s3://missing.*bucket does not exist"):
        perform(workspace, ["land"])


def test_a_folder_with_other_files_is_not_taken_for_the_lake(bucket, workspace):
    bucket.put("lake/work/notes.txt", b"mine")
    with pytest.raises(UsageError, match="a folder of its own"):
        perform(workspace, ["land"])
    assert bucket.keys("lake") == ["lake/work/notes.txt"]


def test_a_forgotten_user_leaves_the_bucket(bucket, workspace):
    bucket.put("logs/a.jsonl", lines(session("going", user_id="u1"), session("staying", user_id="u2")))
    perform(workspace, ["land"])

    assert forget(workspace, ["u1"]).files == [f"{bucket.url}/logs/a.jsonl"]

    parts = [key for key in bucket.keys("lake") if key.endswith(".parquet")]
    stored = "".join(
        pl.read_parquet(bucket.client.cat_file(f"{bucket.url}/{key}")).write_json() for key in parts
    )
    assert ("going" in stored, "staying" in stored) == (False, True)


def test_missing_credentials_and_a_dead_endpoint_get_one_line(bucket, workspace):
    no_keys = netlift_process("run", "--home", workspace.root, AWS_ACCESS_KEY_ID="", AWS_SECRET_ACCESS_KEY="")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        bucket.endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        bucket.configure(workspace)
        dead = netlift_process("status", "--home", workspace.root, AWS_MAX_ATTEMPTS="1")
    for done, cause in ((no_keys, "Unable to locate credentials"), (dead, "Could not connect")):
        assert done.returncode == 1
        assert cause in " ".join(done.stderr.split())
        assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "setting", ["lake: bucket/lake", "lake: 's3://bucket/'", "endpoint: 'http://me:hunter2@127.0.0.1'"]
)
def test_a_wrong_setting_is_refused_without_quoting_it(workspace, setting):
    workspace.create()
    workspace.settings.write_text(f"storage: {{{setting}}}")
    with pytest.raises(UsageError, match="must look like") as refusal:
        load_config(workspace)
    assert "hunter2" not in str(refusal.value)
