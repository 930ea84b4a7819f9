"""What a session shows of a person, and a key among colour codes, does not reach the lake."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.landing.agent_logs import claude_code
from tests.landing.lakes import table
from tests.logs import perform, write_log
from tests.privacy.test_redaction import RANDOM, REDACTOR

KEY = f"ghp_{RANDOM}"
CODES = [
    "\x1b[31m",
    "\x1b[0m",
    "\x1b[38;5;208m",
    "\x1b[m\x1b[K",
    "\x1b(B",
    "\x1b]8;;\x1b\\",
    r"\u001b[1m",
    "\x0f",
]


def landed_text(workspace, *logs):
    for number, log in enumerate(logs):
        write_log(workspace.inbox / f"{number}.jsonl", *log)
    perform(workspace, ["land"])
    events = table(workspace, "events").select("session_id", "text", "command", "output")
    return {
        name: "\n".join(text for row in own.rows() for text in row[1:] if text)
        for (name,), own in events.group_by("session_id")
    }


@given(st.lists(st.tuples(st.integers(0, len(KEY)), st.sampled_from(CODES)), min_size=1, max_size=4))
def test_a_key_goes_wherever_control_sequences_touch_or_split_it(insertions):
    text = KEY
    for place, code in sorted(insertions, reverse=True):
        text = text[:place] + code + text[place:]
    assert REDACTOR.lines([f"got {text} ok"]) == ["got [SECRET] ok"]


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        (f"found\x1b[1m{KEY}", "found [SECRET]"),
        (rf"printf '\033[1m{KEY}'", r"printf '\033[1m[SECRET]'"),
        ("\x1b[34mpassword\x1b[0m=\x1b[32mhunter2\x1b[0m", "password=[SECRET]"),
        ("joann@laptop:~/shop$ ls", "[USER]@[HOST]:~/shop$ ls"),
        ("(venv) joann@Joanns-MBP shop % ls", "(venv) [USER]@[HOST] shop % ls"),
        ("[joann@build-7 shop]$ ls", "[[USER]@[HOST] shop]$ ls"),
        ("joann@DESKTOP-1 MINGW64 ~/shop", "[USER]@[HOST] MINGW64 ~/shop"),
        ("ssh -p 22 joann@bastion uptime", "ssh -p 22 [USER]@[HOST] uptime"),
        ("scp a joann@10.1.2.3:/srv", "scp a [USER]@[IP]:/srv"),
        ("npm publish --otp 492817", "npm publish --otp [SECRET]"),
        ("npm publish --otp=492817 --tag next", "npm publish --otp=[SECRET] --tag next"),
        ("aws sts get-session-token --token-code 492817", "aws sts get-session-token --token-code [SECRET]"),
        ("NPM_CONFIG_OTP=492817 npm publish", "NPM_CONFIG_OTP=[SECRET] npm publish"),
        ("Copy your one-time code: 7F3A-C21B", "Copy your one-time code: [SECRET]"),
        ("arn:aws:iam::210987654321:role/ci", "arn:aws:iam::[ACCOUNT]:role/ci"),
        ("210987654321.dkr.ecr.eu-west-1.amazonaws.com", "[ACCOUNT].dkr.ecr.eu-west-1.amazonaws.com"),
        ('"Account": "210987654321",', '"Account": "[ACCOUNT]",'),
        (f"CLOUDFLARE_ACCOUNT_ID={'9f86d081' * 4}", "CLOUDFLARE_ACCOUNT_ID=[ACCOUNT]"),
        ("/subscriptions/3f2a9c1e-1111-4222-8333-a44444444444/x", "/subscriptions/[ACCOUNT]/x"),
        ("gcloud run deploy --project acme-prod-7", "gcloud run deploy --project [ACCOUNT]"),
    ],
)
def test_logins_codes_and_cloud_accounts_go(text, safe):
    assert REDACTOR.lines([text]) == [safe]


def test_code_that_looks_like_them_stays():
    kept = [
        "npm i react@latest vite@next # both\nuses: actions/checkout@v4\nimage@sha256:9f86\nx = a@b % 2",
        "ssh -T git@github.com; pkg@workspace:* ; > shop@1.0.0 test",
        "--otp <code> --otp $OTP --exit-code 1 --code 404, error code 123456, footprint 123456",
        'account_id = 42; "size": 210987654321; echo -e "\\033[31mred"',
    ]
    assert REDACTOR.lines(kept) == kept


def test_an_account_or_name_that_a_session_shows_goes_from_all_of_it(workspace):
    log = "x\n" * 2000 + "Author: \x1b[33mŽofia Kovalenko\x1b[m <zkov@acme.test>\n" + "y\n" * 2000
    main = claude_code(
        "s",
        "/Users/joann/shop",
        "Ask Kovalenko or ŽOFIA, and push joann/fix. JoAnn said so. 请问joann吗",
        ("git remote -v", "origin git@github.com:joann/shop.git\nfork https://github.com/zkov/shop"),
        ("git log", log),
        ("git config user.name", "Pavel Novak\n"),
        ("git log --format='%h %an %s'", "1a2b3c4 Ingrid Solberg - Add Cart Page"),
        ("gh pr view --json author", '{"login":"rvega","name":"Rosa Vega"} by rvega'),
        ("git show", "Author: Shop Results <shop@acme.test>\nimport shop"),
        ("whoami", "tbrandt\n"),
        ("cat x", "lwong@laptop:~$ ls\npavel-novak tbrandt lwong_old password=joann-9x!z joannes"),
        ("aws s3 ls", "arn:aws:iam::210987654321:root s3://logs-210987654321"),
    )
    helper = claude_code("s", "/Users/joann/shop", "Find Kovalenko's commit", agentId="a1", isSidechain=True)
    texts = landed_text(workspace, main, helper, claude_code("other", "/root/shop", "Kovalenko's theorem"))
    assert "import shop" in texts["s"]
    assert "joannes" in texts["s"]
    assert "Add Cart Page" in texts["s"]
    gone = "joann kovalenko žofia zkov pavel novak ingrid solberg tbrandt lwong vega 9x!z 210987654321"
    assert [word for word in gone.split() if word in texts["s"].lower().replace("joannes", "")] == []
    assert "Kovalenko's theorem" in texts["other"]


def test_a_name_on_the_line_below_its_login_goes_from_its_own_session_alone(workspace):
    author = "gh api user", '{\n  "login": "rv77",\n  "name": "Rosa Quintanilla"\n}'
    logs = [claude_code(name, "/app", "Ask Quintanilla") for name in "ac"]
    texts = landed_text(workspace, logs[0], claude_code("b", "/app", "Ask Quintanilla", author), logs[1])
    assert ["Quintanilla" in texts[name] for name in "abc"] == [True, False, True]


def test_a_name_that_is_a_word_goes_only_where_it_stands_for_the_person(workspace):
    code = "Mark it done. @pytest.mark.slow will mark(page) as a long page for root in src/mark/a.py"
    log = claude_code(
        "s",
        "/home/mark/shop",
        code,
        ("git log -1", "Author: Will Page <will@acme.test>\nCo-authored-by: Claude Opus <no@reply.test>"),
        "Will Page said: git checkout -b mark/fix on github.com/mark/shop, then ask Mark. Use Claude Opus",
    )
    text = landed_text(workspace, log)["s"]
    assert code in text
    assert (
        "[USER] said: git checkout -b [USER]/fix on github.com/[USER]/shop, then ask [USER]. Use Claude"
        in text
    )


def test_colleagues_go_from_branches_and_pull_requests_and_tools_stay(workspace):
    code = (
        "pytest -q pytest/conftest.py src/pytest/old-cases; vercel deploy; import 'github.com/acmeco/shop' "
        "on feat/new-cart, dependabot/npm-left-pad or ABC-12/new-cart, made by @dataclass"
    )
    log = claude_code(
        "s",
        "/root/shop",
        "Rebase zkov/new-cart. rvega had doubts, lwong too, so see .worktrees/qnguyen/a and ask @tbrandt",
        ("git branch -r", "origin/zkov/new-cart\norigin/pytest/bump\norigin/feat/new-cart\norigin/tbrandt/x"),
        (
            "git log --oneline",
            "Merge pull request #7 from acmeco/rvega/fix\nApply suggestion from @lwong",
        ),
        ("git format-patch -1 --stdout", "From: Ingrid Solberg <is@acme.test>\n\nSolberg's fix"),
        ("gh pr list", "8\tAdd tax\tpnovak:patch-1\tOPEN"),
        ("gh pr view 8 --comments", "author:\tvercel\n--\nauthor:\tjoann\n"),
        ("gh api orgs/acmeco/members --jq '.[].login'", "okafor\nmtanaka\n"),
        (code, "tbrandt knows"),
        branch="qnguyen/tidy",
    )
    text = landed_text(workspace, log)["s"]
    assert code in text
    gone = "zkov rvega lwong qnguyen tbrandt solberg pnovak joann okafor mtanaka"
    assert [word for word in gone.split() if word in text.lower()] == []


def test_a_coloured_key_at_a_cut_leaves_no_part(workspace):
    coloured = "".join(f"\x1b[3{place % 8}m{char}" for place, char in enumerate(KEY))
    calls = [("env", ". " * shift + coloured + " ." * 2000) for shift in range(100, 320, 10)]
    text = landed_text(workspace, claude_code("s", "/root/shop", *calls))["s"]
    assert "\x1b" not in text
    assert not any(KEY[start : start + 6] in text for start in range(len(KEY) - 6))


def test_the_name_of_a_folder_of_logs_keeps_no_part_of_the_account(workspace):
    log = claude_code("s", "/Users/jo.van.dam/shop/.worktrees/jo.van.dam/fix")
    write_log(workspace.inbox / "-Users-jo-van-dam-shop--worktrees-jo-van-dam-fix/s.jsonl", *log)
    perform(workspace, ["land"])
    assert (
        table(workspace, "files")["file"].item().endswith("/-Users-[USER]-shop--worktrees-[USER]-fix/s.jsonl")
    )


@pytest.mark.parametrize(
    ("command", "output", "ordinary"),
    [
        (
            "gh api repos/a/b/pulls/1",
            '{"user":{"login":"pydantic","type":"Organization"}}',
            "import pydantic",
        ),
        ("gh api reviews --jq '.[] | .user.login, .state'", "zorbek\nCHANGES_REQUESTED", "changes requested"),
        ("cat mail.eml", "From: Vercel <notifications@vercel.com>", "vercel deploy"),
        ("cat notes.md", "a transaction opened by @Transactional", "import a.Transactional;"),
        ("git status", "On branch tailwind/setup\nadd the @tailwind line", "tailwind.config.js"),
    ],
)
def test_organizations_services_and_annotations_are_no_people(workspace, command, output, ordinary):
    assert ordinary in landed_text(workspace, claude_code("s", "/app", ordinary, (command, output)))["s"]


def test_people_are_found_in_a_long_session_with_a_thousand_branches(workspace):
    log = claude_code(
        "s",
        "/app",
        "Ask zorbek and Quillon",
        ("git branch -r", "".join(f"  origin/zq{number}x/a-b\n" for number in range(1001))),
        ("gh api pulls/1 | jq .", '{\n  "user": {\n    "login": "zorbek",\n    "id": 1\n  }\n}\n'),
        ("git log -1", "Author: Ingrid Quillon <iq@acme.test>"),
    )
    assert "Ask [USER] and [USER]" in landed_text(workspace, log)["s"]
