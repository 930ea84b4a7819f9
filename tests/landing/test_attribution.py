"""Each coding agent's session gets a person and a project from what its log holds."""

import hashlib

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netlift.assembly import merge
from netlift.errors import UsageError
from netlift.landing.attribution import find_account, find_project
from netlift.privacy.pseudonyms import Pseudonyms, peek_pseudonyms
from netlift.records import Session
from netlift.steps.forget import forget
from tests.landing.agent_logs import assembled, claude_code, codex
from tests.landing.lakes import configure, lake_of, landed_ids
from tests.logs import perform, session, write_log

# The folder in which a session started, its person and its project.
FOLDERS = [
    ("/Users/joann/code/shop", "joann", "shop"),
    ("/Users/joann/code/shop/billing/api", "joann", "shop"),
    ("/Users/joann/code/shop/billing", "joann", "shop"),
    ("/home/pavel/shop/billing/", "pavel", "shop"),
    ("/home/pavel/billing", "pavel", "billing"),
    ("/home/pavel/work/blog/packages/web", "pavel", "blog"),
    ("/home/pavel/go/src/github.com/acme/shop", "pavel", "shop"),
    ("/home/pavel/clients/acme/till", "pavel", "till"),
    ("/home/pavel/shop-admin", "pavel", "shop-admin"),
    ("/Users/joann/code/shop/.claude/worktrees/brave-otter", "joann", "shop"),
    ("/Users/joann/cart/.worktrees/joann/fix", "joann", "cart"),
    ("/Users/joann/cart.worktrees/fix", "joann", "cart"),
    ("/Users/joann/cart__worktrees/fix/docs", "joann", "cart"),
    ("/Users/joann/cart-wt-2", "joann", "cart"),
    ("/Users/joann/cart-fix-login", "joann", "cart"),
    ("/Users/joann/worktrees/cart/2026/fix", "joann", "cart"),
    ("/Users/joann/conductor/workspaces/cart/oslo", "joann", "cart"),
    ("/Users/joann/.codex/worktrees/1a2b/cart", "joann", "cart"),
    ("/Users/joann/.cursor/worktrees/cart/xyz", "joann", "cart"),
    ("/Users/joann/.claude-worktrees/cart/xyz", "joann", "cart"),
    (r"C:\Users\JoAnn\source\repos\Shop", "joann", "shop"),
    (r"c:\users\Jo Annis\shop\src", "jo annis", "shop"),
    (r"\\wsl.localhost\Ubuntu\home\pavel\shop", "pavel", "shop"),
    ("/mnt/c/Users/JoAnn/shop", "joann", "shop"),
    (r"D:\code\shop", None, "shop"),
    ("/root/shop", None, "shop"),
    ("/home/ubuntu/shop", None, "shop"),
    ("/workspaces/shop", None, "shop"),
    ("/srv/shop/home/page", None, "shop"),
    ("/Users/joann/dev/acme/src/billing-api", "joann", "billing-api"),
    ("/Users/joann", "joann", None),
    ("[removed]", None, None),
]
REMOTES = [
    "git@github.com:acme/store.git",
    "https://github.com/Acme/Store",
    "https://joann:hunter2@github.com/acme/store.git/",
    "ssh://git@ssh.github.com:443/acme/store.git",
    "git@github.com-work:acme/store",
    "https://github.com/joann/store.git",
]
PIECES = [*"/\\.-:@(\n", "joann", "worktrees", ".codex", "github.com", ".git", "src", "https://", "shop"]


def land(workspace, *logs):
    for log in logs:
        name = hashlib.sha256(repr(log).encode()).hexdigest()[:9]
        write_log(workspace.inbox / f"{name}.jsonl", *log)
    perform(workspace, ["land"])


def key(workspace, user):
    return user and peek_pseudonyms(workspace).of("user", user)


def test_a_folder_names_the_person_and_the_repository(workspace):
    land(
        workspace, *(claude_code(f"s{n}", row[0], branch="joann/fix-login") for n, row in enumerate(FOLDERS))
    )
    found = assembled(workspace, "user_key, project")
    assert {row[0]: found[f"s{n}"] for n, row in enumerate(FOLDERS)} == {
        folder: (key(workspace, user), project) for folder, user, project in FOLDERS
    }


def test_a_remote_is_one_project_in_every_spelling_and_another_owner_has_another(workspace):
    land(
        workspace,
        *(codex(f"s{n}", f"/Users/joann/copy{n}", remote) for n, remote in enumerate(REMOTES)),
        claude_code("same folder", "/Users/joann/copy0"),
        claude_code("below it", "/Users/joann/copy0/till"),
        codex("moved", "/Users/joann/copy1", "git@github.com:acme-inc/store.git"),
        codex("other", "/Users/joann/theirs", "git@github.com:rival/store.git", day=2),
    )
    projects = assembled(workspace, "project")
    assert projects.pop("other").startswith("store#")
    assert set(projects.values()) == {"store"}


def test_a_project_s_name_holds_no_account_in_anyone_s_session(workspace):
    land(
        workspace,
        claude_code("own", "/Users/joann/joann-notes"),
        claude_code("guest", "/home/pavel/joann-notes"),
        claude_code("his", "/home/pavel/pavel-notes"),
        codex("site", "/home/pavel/site", "git@github.com:joann/joann.github.io.git"),
    )
    projects = assembled(workspace, "project")
    assert projects["own"] == projects["guest"] != projects["his"]
    assert not any(name in project for name in ("joann", "pavel") for project in projects.values())


def test_the_first_folder_counts_and_one_outside_a_repository_encloses_nothing(workspace):
    moving = claude_code("moving", "/home/pavel/acme/shop", "One", "Two")
    moving[-1]["cwd"] = "/home/pavel/other"
    helper = claude_code("moving", "/tmp/scratch", "A" * 900, day=2, agentId="a1", isSidechain=True)
    land(workspace, moving, helper, claude_code("above", "/home/pavel/acme", branch="HEAD"))
    assert assembled(workspace, "project") == {"moving": "shop", "above": "acme"}


def test_gemini_s_hash_of_its_folder_finds_the_project(workspace):
    def gemini(name, folder, *paths):
        calls = [{"name": "read_file", "args": {"file_path": path}} for path in paths]
        messages = [{"id": "1", "type": "gemini", "content": "Done.", "toolCalls": calls}]
        hashed = hashlib.sha256(folder.encode()).hexdigest()
        return [{"sessionId": name, "projectHash": hashed, "messages": messages}]

    shop, till = "/Users/joann/my shop", r"C:\Users\joann\till"
    land(
        workspace,
        gemini("read", shop, "/etc/hosts", f"{shop}/api/a.py"),
        gemini("talked", shop),
        gemini("windows", till, rf"{till}\new\a.py"),
        gemini("talked there", till),
    )
    joann = key(workspace, "joann")
    assert assembled(workspace, "user_key, project") == {
        "read": (joann, "my shop"),
        "talked": (None, "my shop"),
        "windows": (joann, "till"),
        "talked there": (None, "till"),
    }


def test_a_session_is_built_again_when_a_later_one_shows_its_repository(workspace):
    with duckdb.connect() as database:
        for log in claude_code("inner", "/home/pavel/shop/till"), claude_code("root", "/home/pavel/shop"):
            land(workspace, log)
            merge.open_fragments(database, lake_of(workspace))
            merge.find_work(database, "2100-01-01", None)
            merge.assemble(database, lake_of(workspace))
            built = dict(database.execute("select session_id, project from landed.sessions").fetchall())
            merge.finish_work(database)
    assert built == {"inner": "shop", "root": "shop"}


def test_a_source_or_a_record_overrides_what_the_log_suggests(workspace):
    sources = [{"path": "a", "user": "u1", "project": "Till"}, {"path": "b", "fields": {"project": "m.repo"}}]
    configure(workspace, sources=[*sources, "c"])
    write_log(workspace.root / "a/log.jsonl", *claude_code("constant", "/home/pavel/shop"))
    write_log(workspace.root / "b/log.jsonl", session("mapped", m={"repo": "cart"}))
    write_log(
        workspace.root / "c/log.jsonl", session("own", project="blog"), session("odd", project={"a": 1})
    )
    perform(workspace, ["land"])
    assert assembled(workspace, "user_key, project") == {
        "constant": (key(workspace, "u1"), "Till"),
        "mapped": (None, "cart"),
        "own": (None, "blog"),
        "odd": (None, None),
    }


def test_a_field_that_the_reader_cannot_use_is_an_error(workspace):
    configure(workspace, sources=[{"path": "inbox", "fields": {"user": "owner"}}])
    with pytest.raises(UsageError, match=r"claude-code logs.*`fields\.user`"):
        land(workspace, claude_code("s", "/home/pavel/shop"))


def test_forgetting_an_account_erases_its_sessions_for_good(workspace):
    land(workspace, claude_code("hers", r"C:\Users\JoAnn\shop"), claude_code("his", "/home/pavel/shop"))
    forget(workspace, ["JoAnn"])
    land(workspace, claude_code("new", "/Users/joann/shop"))
    assert landed_ids(workspace) == ["his"]


@given(*[st.lists(st.sampled_from(PIECES), max_size=8).map("".join)] * 3)
def test_no_folder_remote_or_branch_breaks_the_rule_or_shows_the_account(folder, remote, branch):
    started = Session(
        session_id="s", source_format="any", folder=f"/home/joann/{folder}", remote=remote, branch=branch
    )
    assert find_account(started) == "joann"
    name = find_project(started, ["joann"], Pseudonyms(b"key")).project
    assert name != ""
    assert "joann" not in (name or "")
