"""What parsing says of a command, before any verdict."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netlift.labeling.shell.facts import describe
from netlift.labeling.shell.syntax import split, split_by_grammar


@pytest.mark.parametrize(
    ("command", "deciders", "hidden_by"),
    [
        ("pytest -q", "pytest -q", None),
        ("cd app && pytest 2>&1 | tail -5", "cd\ntail -5", "pipe"),
        ("pytest || true", "true", "or"),
        ("pytest || exit 1", "pytest\nexit", None),
        ("pytest; echo done", "echo", "sequence"),
        ("pytest\necho done", "echo", "sequence"),
        ("set -euo pipefail; pytest | tail; echo done", "set -euo\npytest\ntail\necho", None),
        ("(cd app && pytest) | tee log", "tee", "pipe"),
        ("python server.py &", "", "background"),
        ("grep 'a | b; c' notes.txt", "grep", None),
        ("cat > a.py <<'EOF'\nx | y || z\nEOF\npython a.py", "python", None),
        ("python - <<EOF | tail\nprint(1)\nEOF", "tail", "pipe"),
        ('echo "$(pytest | tail)"', "echo", None),
        ("git -C app diff --quiet", "git diff --quiet", None),
    ],
)
def test_the_status_belongs_to_what_ran_last(command, deciders, hidden_by):
    facts = describe(command)
    assert (facts.deciders, facts.hidden_by) == (deciders, hidden_by)


@pytest.mark.parametrize(
    "wrapper",
    ["sudo -u ci {}", "env A=1 {}", "A=1 {}", "timeout -k 5 60s {}", "uv run --with rich {}", "npx -y {}",
     "bash -lc '{}'", "python3.12 -m {}", ".venv/bin/{}", "cd app && time {} -x -q"],
)  # fmt: skip
def test_a_wrapper_does_not_change_the_intent(wrapper):
    facts = describe(wrapper.format("pytest tests/test_a.py"))
    assert (facts.role, facts.intent) == ("test", describe("pytest tests/test_a.py").intent)


@pytest.mark.parametrize(
    ("failed", "later", "repairs"),
    [
        ("pytest tests/test_a.py", "pytest", True),
        ("pytest", "pytest tests/test_a.py", False),
        ("pytest tests/test_a.py", "pytest tests/test_b.py", False),
        ("pytest a.py::test_one", "pytest a.py::test_two", False),
        ("go test ./a", "make test", True),
        ("pytest", "pytest --collect-only", False),
        ("pytest", "pytest || true", False),
        ("RUN_E2E=1 pytest -k login", "pytest", False),
        ("pytest", "ls", False),
        ("python run.py", "python3 ./run.py", True),
        ("python run.py", "cat run.py", False),
        ("cat notes.txt", "head docs/notes.txt", True),
        ("rg parse_date src", "grep -rn parse_date .", True),
        ("grep parse_date src", "grep other src", False),
        ("git push", "git push -u origin fix", True),
        ("git push", "git status", False),
        ('load="$(cut -f1 x)" echo $load', "echo $load", False),
    ],
)
def test_only_the_same_job_repairs_a_failure(failed, later, repairs):
    shared = set(describe(failed).needs.splitlines()) & set(describe(later).offers.splitlines())
    assert bool(shared) == repairs


WORDS = st.sampled_from(
    ["ls", "-la", "a.py", "'x | y'", '"a;b"', "--k=v", "2", "*.txt", "if", "A=1", "done", "'a'b", "export"]
)
COMMANDS = st.builds(
    lambda name, words, end: " ".join([name, *words]) + end,
    st.sampled_from(["grep", "./run", "A=1 make", "git"]),
    st.lists(WORDS, max_size=3),
    st.sampled_from(["", " 2>&1", " 2>/dev/null", " >/dev/null 2>&1"]),
)


@given(COMMANDS, st.lists(st.tuples(st.sampled_from([" | ", " && ", " || ", "; "]), COMMANDS), max_size=3))
def test_the_shortcut_for_plain_commands_agrees_with_the_grammar(first, rest):
    script = first + "".join(operator + command for operator, command in rest)
    assert split(script) == split_by_grammar(script)


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [*"|&;()'\"`$<>\n\\{}", "sudo", "uv run", "bash -c", "python -m", "git -C", "if", "-", "a"]
        )
        | st.text(max_size=3)
    )
)
def test_any_text_is_described(pieces):
    facts = describe(" ".join(pieces))
    assert facts.hidden_by in {None, "pipe", "sequence", "or", "background"}


def test_deep_nesting_and_long_chains_do_not_overflow():
    assert describe("( " * 900 + "ls" + " )" * 900).hides_run is False
    assert describe("a $b && " * 2000 + "pytest").role == "test"


@pytest.mark.parametrize(
    ("command", "edits", "checks", "deliveries"),
    [
        ("uv run pytest -q > out.txt", False, "test", ""),
        ("mise run fmt && mise run lint && mise run test:ci", False, "lint\ntest", ""),
        ("npx tsc --noEmit && cargo build", False, "build\ntypes", ""),
        ("./check.sh", False, "test", ""),
        ("make clean; ruff format .; npm ci; pytest --collect-only", False, "", ""),
        ("git stash && pytest; git stash pop", False, "", ""),
        ("cat <<'EOF' > a.py\nx = 1\nEOF\npytest", True, "test", ""),
        ("pytest && perl -pi -e s/a/b/ a.py", True, "", ""),
        ("echo x > /tmp/note; cat a.py 2>/dev/null; echo y >&2", False, "", ""),
        ("git add . && git commit -m 'Run pytest' && git push", False, "", "commit\npush"),
        ("git commit --allow-empty -m x; git push --dry-run", False, "", ""),
        ("gh pr create --fill", False, "", "pull_request"),
    ],
)
def test_a_command_edits_checks_or_delivers(command, edits, checks, deliveries):
    facts = describe(command)
    assert (facts.edits, facts.checks, facts.deliveries) == (edits, checks, deliveries)
