import base64
import json
import time
from random import Random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netlift.privacy import truncation
from netlift.privacy.pseudonyms import Pseudonyms
from netlift.privacy.redaction import Redactor

REDACTOR = Redactor(Pseudonyms(b"key"), (r"ACME-\d{4}",))
BODY = base64.b64encode(Random(0).randbytes(1200)).decode()
RANDOM = "".join(filter(str.isalnum, BODY))[:36]
LINES = [BODY[start : start + 64] for start in range(0, len(BODY), 64)]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
PEM = "\n".join([BEGIN, *LINES, "c2hvcnQ=", END])

# Each is a secret wherever it stands.
ALONE = [
    "jo.ann+x@mail.example.org",
    *("+1 415 555 2671", "+14155552671", "+44 (0)20 7946 0958", "+86 138 1234 5678", "+33 6 12 34 56 78"),
    *("(415) 555-2671", "415-555-2671", "415.555.2671", "020 7946 0958", "06 12 34 56 78", "13812345678"),
    *("090-1234-5678", "07700 900123"),
    *("4111 1111 1111 1111", "5555-5555-5555-4444", "378282246310005", "3782 822463 10005"),
    *("203.0.113.7", "10.1.2.3", "2001:db8:85a3::8a2e:370:7334", "fe80::1ff:fe23:4567:890a"),
    *(
        start + RANDOM
        for start in (
            "sk-", "sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_", "xoxb-", "glpat-", "AIza", "hf_",
            "npm_", "sk_live_", "gsk_", "xai-", "pypi-", "ya29.",
        )
    ),
    "AKIA" + RANDOM[:16].upper(),
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    "ACME-1234",
]  # fmt: skip
SURROUNDINGS = ["{}", "see {}.", "联系{}谢谢", r"one\n{}\ntwo", '{{"a": ["{}"]}}', "({}), next"]

# The form, and the secret that it gives away.
IN_CONTEXT = [
    ("Authorization: Bearer {}", RANDOM),
    ("-H 'authorization: token {}'", RANDOM),
    ("Authorization: Basic {}", "am86aHVudGVyMg=="),
    ("Cookie: a=b; sid={}", "hunter2x"),
    ("postgres://app:{}@db:5432/x", "p@ss:w0rd"),
    ("redis://:{}@localhost", "hunter"),
    ("https://example.org/?access_token={}&x=1", "hunter2x"),
    ("export DB_PASSWORD={}", "hunter"),
    ("DB_PASS={} make", "p&ss;w0rd"),
    ("AWS_SECRET_ACCESS_KEY={}", "abc/Def+123456"),
    ("STRIPE_KEY='{}'", "hunter2x"),
    ("password: {}", "correcthorse"),
    ("password = {}", "correcthorse"),
    ('password = "{}"', "correct horse battery"),
    ('password: str = "{}"', "hunter2"),
    ('{{"auth": {{"clientSecret": "{}"}}}}', "hunter2x"),
    (r'"{{\"api_key\": \"{}\"}}"', "hunter2x"),
    ("connect(token=token,password={})", "hunter2"),
    ("Server=db;Pwd={};", "hunter2"),
    ("x-api-key: {}", RANDOM),
    ("my password is {}", "hunter2"),
    ("密码是{}，谢谢", "hunter2"),
    ("login --password {} --verbose", "hunter"),
    ("login --api-key={}", "hunter2x"),
    ("login --token {}", "hunter2x"),
    ("mysql -u root -p{} shop", "hunter2"),
    ("curl -s -u jo:{} https://example.org", "hunter2"),
    ("sshpass -p '{}' ssh box", "hunter2"),
    ("phone: {}", "4155552671"),
    ("/home/{}/shop/a.py", "joann"),
    ("file:///Users/{}", "jo.ann"),
    ("/Users/{}/a", "张伟"),
    (r"C:\Users\{}\shop", "Jo Annis"),
    (r'"C:\\Users\\{}\\shop"', "joann"),
    (".claude/projects/-Users-{}-project/a.jsonl", "joann"),
    ("projects/-home-{}-shop", "joe-annis"),
    ("C--Users-{}-shop", "joann"),
    ("drwxr-xr-x@ 12 {} staff 384 Jun  1 09:00 src", "joann"),
]

KEPT = [
    "Exit code 127: bash: foo: command not found",
    "2026-06-01T09:00:00.123456+02:00 2026-06-01 09:00:00 +0000 2026 1780304400 1780304400123 20260601090000",
    "-rw 1024 2048 4096 01-06-2026 0.4111111111111111 4111111111111112 +0.123456789 +2026-06-01 12",
    "numpy==1.26.4.1 v1.2.3.4 version 10.0.1.2 Chrome/120.0.0.0 1.2.3.4.5 127.0.0.1:8000 0.0.0.0",
    "00000000-0000-4000-a000-000000000001 01997e76-0124-7592-9123-415555267100 " + "9f86d081884c7d65" * 4,
    "claude-sonnet-4-5-20250929 claude-3-5-sonnet@20240620 gpt-4o-2024-08-06 task-runner-for-the-build-1",
    '{"input_tokens": 123456, "max_tokens": 4096, "token_count": 1234567, "token": null}',
    "token = lexer.next()",
    "token = self.tokens[0]; token == other; token: str; password = None",
    'password = os.environ["DB_PASSWORD"]',
    'getpass("Password: ") or f(password=password, api_key=api_key)',
    "TOKEN=$GITHUB_TOKEN PASSWORD=${PASSWORD} --token-file x",
    "cat: /etc/passwd: Permission denied",
    "cat: secret: No such file or directory",
    "SyntaxError: unexpected token: punc",
    "pwd: usage: pwd [-LP]; find /var/lib/mysql -print; the token is expired",
    "--- PASS: TestThing (0.00s)",
    "std::vec::Vec a[100::2] Face::add ::1 12:30:45",
    "git@github.com:org/repo.git icon@2x.png react@18.2.0\n+@pytest.mark.slow",
    "Basic authentication and bearer tokens, my-home-page",
]


def test_each_kind_of_secret_goes_whole_in_any_surroundings():
    cases = [(form, form.format(secret)) for secret in ALONE for form in SURROUNDINGS]
    redacted = REDACTOR.lines([text for _, text in cases])
    kinds = [f"[{kind}]" for kind in ("EMAIL", "PHONE", "CARD", "IP", "SECRET", "REDACTED")]
    wrong = [
        (text, safe)
        for (form, text), safe in zip(cases, redacted, strict=True)
        # A token may hold dots, so a full stop may go with it.
        if not any(safe.rstrip(".") == form.format(kind).rstrip(".") for kind in kinds)
    ]
    assert wrong == []


@pytest.mark.parametrize(("form", "secret"), IN_CONTEXT)
def test_a_secret_is_known_by_what_stands_before_it(form, secret):
    (safe,) = REDACTOR.lines([form.format(secret)])
    assert secret[:4] not in safe
    assert secret[-4:] not in safe


@pytest.mark.parametrize("text", KEPT)
def test_ordinary_output_and_code_stay(text):
    assert REDACTOR.lines([text]) == [text]


def test_a_private_key_goes_when_escaped_numbered_or_cut():
    numbered = "\n".join(f"{number:6}→{line}" for number, line in enumerate(PEM.splitlines()))
    forms = [
        PEM,
        json.dumps(PEM),
        numbered,
        PEM[:700],
        json.dumps(PEM)[:700],
        PEM[-700:],
        "\n".join(LINES[3:9]),
    ]
    for safe in REDACTOR.lines(forms):
        assert not any(line[:12] in safe or line[-12:] in safe for line in LINES)


def test_no_part_of_a_secret_that_straddles_a_cut_is_kept():
    bound = truncation.TOOL_OUTPUT
    for secret in ("sk-" + RANDOM * 5, "4111 1111 1111 1111", f'password = "{RANDOM} {RANDOM}"', PEM):
        texts = [". " * shift + secret + " ." * 400 for shift in range(60, 220)]
        texts += [". " * 400 + secret + " ." * shift for shift in range(120)]
        clipped = REDACTOR.text(pl.Series([truncation.clip(text, bound) for text in texts]))
        kept = "".join(truncation.trim(clipped))
        assert not any(
            secret[start : start + 8] in kept for start in range(12 * (" = " in secret), len(secret) - 8)
        )


def test_features_lose_secret_names_and_numbers_and_stay_json():
    features = {
        "db_password": "x",
        "card": 4111111111111111.0,
        "ms_per_token": 52000.0,
        "a@b.org": "10.1.2.3",
    }
    (safe,) = REDACTOR.documents(pl.Series([json.dumps(features)]), named_values=True)
    assert [(name[:7], str(value)[:4]) for name, value in json.loads(safe).items()] == [
        ("db_pass", "[SEC"),
        ("ms_per_", "5200"),
        ("[EMAIL]", "[IP]"),
    ]


def test_redacted_ids_stay_distinct():
    assert len(set(REDACTOR.name_list(["a@b.org", "c@b.org", "a@b.org"]))) == 2


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "1",
        "1.",
        "1 ",
        "a@",
        "a:",
        "2001:",
        "token=",
        "pwd=(",
        'secret="$',
        BEGIN,
        "curl ",
        "/home/",
        "eyJ",
    ],
)
def test_work_grows_in_step_with_the_text(unit):
    def seconds(size):
        started = time.process_time()
        REDACTOR.lines([unit * (size // len(unit))])
        return time.process_time() - started

    # Sixteen times the text would take 256 times as long if the work were quadratic.
    assert seconds(160_000) < 64 * seconds(10_000)


@given(
    st.lists(
        st.sampled_from([*"\\\"'=: \n\x1e\x1f@.1é-", "token", "--password", "/home/", "-Users-", "密码"])
    )
)
def test_no_text_breaks_redaction(pieces):
    (safe,) = REDACTOR.lines(["".join(pieces) + "\n\n" + ALONE[0]])
    assert ALONE[0] not in safe
