"""What one simple command runs, once its wrappers are taken off."""

import re
from enum import IntEnum
from itertools import pairwise

from msgspec import Struct


class Role(IntEnum):
    """In rising order of how likely it is to be a script's main program."""

    SETUP = 0
    FILTER = 1
    READ = 2  # prints stored text, which may be full of other programs' errors
    CHANGE = 3
    RUN = 4
    BUILD = 5
    TEST = 6


class Program(Struct, frozen=True, gc=False):
    # As it names itself in an error message.
    name: str
    # What it was asked to do, such as `git push`. Programs that do the same job share one.
    action: str
    role: Role
    arguments: list[str]


_NAMES = {
    Role.SETUP: "cd pushd popd echo printf export set source . true false : sleep wait exit pwd read trap",
    Role.FILTER: "sort uniq wc cut tr tee column rev paste fold less more",
    Role.READ: """cat bat head tail nl tac sed awk grep egrep fgrep zgrep rg ag ack find fd ls tree stat file
        du df diff cmp comm jq yq zcat strings xxd od hexdump journalctl dmesg ps pgrep lsof which type
        command test [ env printenv md5sum sha256sum basename dirname realpath readlink date whoami man""",
    Role.CHANGE: "git gh mkdir rmdir rm cp mv ln touch chmod chown kill pkill tar zip unzip gzip gunzip",
    Role.BUILD: """gcc g++ cc clang clang++ javac rustc tsc cmake ninja mypy pyright ruff flake8 pylint eslint
        biome golangci-lint shellcheck py_compile""",
    Role.TEST: "pytest unittest nosetests tox nox jest vitest mocha rspec phpunit ctest gotestsum bats",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
# Each wrapper, with those of its options that take a value.
_WRAPPERS = {
    "sudo": ("-u", "-g"), "env": ("-u", "-C"), "time": (), "timeout": ("-s", "-k"), "gtimeout": ("-s", "-k"),
    "nice": ("-n",), "nohup": (), "exec": (), "stdbuf": (), "command": (), "npx": ("-p", "--package"),
    "bunx": (), "uvx": ("--from", "--with"), "xargs": ("-I", "-n", "-P", "-d", "-L"),
    "uv run": ("--with", "--python", "--project", "--directory", "--extra", "--group"), "poetry run": (),
    "pipenv run": (), "pdm run": (), "conda run": ("-n", "-p"), "bundle exec": (), "pnpm exec": (),
    "pnpm dlx": (), "npm exec": (), "mise exec": (),
}  # fmt: skip
_LAUNCHERS = frozenset(wrapper.split()[0] for wrapper in _WRAPPERS)
_SHELLS = frozenset(("bash", "sh", "zsh", "dash"))
_INTERPRETERS = _SHELLS | {"python", "node", "tsx", "ts-node", "ruby", "perl", "php", "Rscript"}
_PACKAGE_MANAGERS = frozenset(("npm", "pnpm", "yarn", "bun"))
TASK_RUNNERS = frozenset(("make", "mise", "just", "task"))
_WITH_SUBCOMMANDS = _PACKAGE_MANAGERS | TASK_RUNNERS | {
    "git", "gh", "go", "cargo", "dotnet", "mvn", "gradle", "gradlew", "docker", "kubectl", "pip", "uv", "apt",
    "apt-get", "brew", "poetry", "deno", "swift", "mix", "terraform", "dbt", "playwright", "prisma", "bazel",
}  # fmt: skip
_VALUE_OPTIONS = frozenset(("-C", "-c", "-f", "-R", "--filter", "-F", "--prefix", "--cwd", "--dir", "--repo"))
_SAME_JOB = (
    dict.fromkeys(("cat", "bat", "head", "tail", "nl", "sed"), "view")
    | dict.fromkeys(("egrep", "fgrep", "rg", "ag", "ack"), "grep")
    | dict.fromkeys(_PACKAGE_MANAGERS, "npm")
)
# Programs that anyone can install. Any other name may be a private script's.
_OTHER_TOOLS = """alembic ansible ansible-playbook aws az black bundle composer conda curl docker-compose
    esbuild ffmpeg flutter gcloud gem gofmt helm java mongosh mysql next openssl pandoc patch podman
    pre-commit prettier protoc psql rails rake redis-cli rsync scp sqlite3 ssh systemctl vite webpack wget
    xcodebuild"""
WELL_KNOWN = frozenset((*_ROLES, *_INTERPRETERS, *_WITH_SUBCOMMANDS, *_OTHER_TOOLS.split()))
_LONGEST_NAME = 60
_version = re.compile(r"(?<=^python)[\d.]+$|(?<=^pip)[\d.]+$")
_is_setting = re.compile(r"-|\w+=|[\d.]+[smhd]?$").match
_names_tests = re.compile(r"(?:^|[\W_]|run)(?:tests?|spec|e2e|nextest)(?:$|[\W_])").search
_names_build = re.compile(r"build|check|lint|vet|clippy|compile|verify").search
_names_reading = re.compile(r"(?:log|logs|show|diff|status|grep|blame|view|list|ls-files|doc|api)$").search


def unwrapped(words: list[str]) -> list[str]:
    """The words from the program that does the work, without `sudo`, `timeout 5`, `uv run` and the like."""
    while len(words) > 1 and (name := words[0].rpartition("/")[2]) in _LAUNCHERS:
        wrapper = name if name in _WRAPPERS else f"{name} {words[1]}"
        if wrapper not in _WRAPPERS or (name == "command" and words[1] in {"-v", "-V"}):
            break
        start = wrapper.count(" ") + 1
        while start < len(words) and _is_setting(words[start]):
            start += 2 if words[start] in _WRAPPERS[wrapper] else 1
        if start >= len(words):
            break
        words = words[start:]
    return words


def inner_script(words: list[str]) -> str | None:
    """The script in `bash -lc SCRIPT`."""
    if len(words) > 2 and words[0].rpartition("/")[2] in _SHELLS:
        for option, script in pairwise(words[1:4]):
            if option.startswith("-") and not option.startswith("--") and option.endswith("c"):
                return script
    return None


def identify(words: list[str]) -> Program:
    name, arguments = words[0].rpartition("/")[2], words[1:]
    tool = _version.sub("", name) if name.startswith("p") else name
    if tool == "python" and "-m" in arguments[:2] and arguments[-1] != "-m":
        start = arguments.index("-m") + 1
        tool, arguments = arguments[start], arguments[start + 1 :]
    if tool in _ROLES and tool not in _WITH_SUBCOMMANDS:
        if tool == "sed" and any(word.startswith("-i") for word in arguments):
            return Program(name, tool, Role.CHANGE, arguments)
        return Program(name, _SAME_JOB.get(tool, tool), _ROLES[tool], arguments)
    if tool in _WITH_SUBCOMMANDS:
        return _subcommand(name, tool, arguments)
    if tool in _INTERPRETERS:
        operands = [word for word in arguments if not word.startswith("-")]
        if not operands or not {"-c", "-e", "-p", "-"}.isdisjoint(arguments[:2]):
            return Program(name, f"{tool} inline", Role.RUN, [])
        tool, arguments = operands[0].rpartition("/")[2], arguments[arguments.index(operands[0]) + 1 :]
    is_test = _names_tests(tool) or arguments[:1] == ["test"]
    return Program(name, tool, Role.TEST if is_test else Role.RUN, arguments)


def short_name(program: Program) -> str | None:
    """What a person would call it: pytest for `python -m pytest`, and yarn for `yarn test`."""
    tool = program.name if program.name in _SAME_JOB else program.action.partition(" ")[0]
    return tool[:_LONGEST_NAME] or None


def _subcommand(name: str, tool: str, arguments: list[str]) -> Program:
    start = 0
    while start < len(arguments):
        word = arguments[start]
        if not (
            word.startswith("-") or "=" in word or (word == "run" and tool in {*_PACKAGE_MANAGERS, "mise"})
        ):
            break
        start += 2 if word in _VALUE_OPTIONS else 1
    end = start + (2 if tool == "gh" else 1)
    verb = " ".join(arguments[start:end])
    if _names_reading(verb) or (tool == "gh" and verb.startswith("api")):
        role = Role.READ
    elif tool in _ROLES:
        role = _ROLES[tool]
    elif _names_tests(verb):
        role = Role.TEST
    else:
        role = Role.BUILD if _names_build(verb) or tool == "make" else Role.RUN
    return Program(name, f"{_SAME_JOB.get(tool, tool)} {verb}".rstrip(), role, arguments[end:])
