"""Keys, tokens and passwords."""

import re
from functools import lru_cache

from netlift.privacy.rules.rule import START, Rule

SECRET = "[SECRET]"

_PEM = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_BREAK = r"""(?:[ \t\r\n"',>|→]|\\+[nr])"""
VENDOR_KEY = "|".join(
    (
        r"sk-[\w-]*(?:[A-Z0-9][\w-]{11}|[a-z]{20})[\w-]*",
        r"(?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat|do[opr]_v1|shp(?:at|ss|ca|pa)|lin_api|lsv2)_\w{16,}",
        r"(?:hf|npm|gsk|r8|sk|sbp|ntn|secret|pcsk|glsa|glc)_[A-Za-z0-9]{24}\w*",
        r"(?:xox[a-z]|xapp|gl(?:pat|ptt|dt|rt)|GOCSPX|pk-lf|PMAK)-[\w-]{10,}",
        r"(?:xai|pplx|nvapi|tvly|pypi|key)-(?:dev-)?[A-Za-z0-9_]{24}[\w-]*",
        r"(?:AKIA|ASIA|ABIA|LTAI|AKID)[A-Za-z0-9]{12,}",
        r"(?:AIza|ya29\.|hvs\.|ATATT|AGE-SECRET-KEY-)[\w=-]{20,}",
        r"SG\.[\w-]{16,}\.[\w-]{16,}",
        r"(?:SK|dapi)[0-9a-f]{32}",
        r"eyJ[\w=-]{8,}(?:\.[\w=+-]+){1,4}",
        r"eyJ[\w=-]{24,}",
    )
)

_PASSWORD = r"pass(?:word|wd|phrase|wort)|_pass|pwd"
_KEY = (
    r"secret|token|credentials?|_auth"
    r"|(?:api|access|secret|private|account|signing|encryption|license|master|auth|subscription|app)[ _-]?key"
    r"|(?-i:_KEY)"
)
_SUFFIX = r"[_-]?(?:base|prod|dev|live|old|new|value|[0-9])"
_NAME = rf"(?i:(?:{_PASSWORD}|{_KEY})(?:{_SUFFIX})?)|密码|密碼|密钥|パスワード"
_SIGN = r"""\\*["'`*\]]{0,2}(?:: ?(?:str|string))?[ \t]*(?:=>|:=|[:=：])\*{0,2}[ \t]*| is:? |[是为]：? ?"""
_BARE = r"[!#-&(-\[\]-_a-~]+"
_VALUE = rf"""\\+"[^"\n\x1f]*|"(?:[^"\\\n\x1f]|\\.)*|'[^'\n\x1f]*|`[^`\n\x1f]*|{_BARE}"""
_ASSIGNMENT = rf"({_NAME})({_SIGN})({_VALUE})"
_FLAG = rf"--[a-z-]*({_NAME})( +)({_VALUE})"
_assignment, _flag = re.compile(_ASSIGNMENT, re.ASCII), re.compile(_FLAG, re.ASCII)

_IS_PASSWORD = re.compile(rf"(?i){_PASSWORD}|[密パ]")
_IS_NAME = re.compile(rf"(?:{_NAME}|(?i:authorization|cookie))$")
_QUOTE = re.compile(r"""\\*["'`]""")
# A variable, a placeholder, an option, a comparison, or the quote that closes a prompt.
_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Za-z_]+$|\$[A-Z_0-9]+\b|%[s(]|[<{\[(=:|>,;)\s]|--?[a-z]|[*.…]+$|\W{0,3}$"
)
_CODE = re.compile(
    r"[&*!]?[A-Za-z_][\w.:?]*[(\[<{](?:$|[\w.\[\](){}<>*&:=?-]*$)|[&*!]?[a-zA-Z_]+(?:\??\.[a-zA-Z_]+)+!?$"
)
_WORD = re.compile(r"[&*]?[A-Za-z_]+[.:?!]?")
_PLAIN_WORDS = frozenset(
    """none null nil true false undefined str string int bool bytes any number text optional required await
    new lambda not no is a an the your permission command cannot can access operation invalid missing
    expired unable failed error authentication connection sorry read write
    include omit same-origin unknown
    """.split()  # noqa: SIM905
)
_MAX_CODE_LENGTH = 300
_QUOTES = "\"'"


def is_secret_field(name: str, value: object) -> bool:
    """Whether a field's name gives its value away. A measure such as `time_to_first_token` is no secret."""
    kind = _secret_name(name)
    if kind is None or isinstance(value, bool):
        return False
    if isinstance(value, int | float):
        return value % 1 == 0 and value >= (1000 if _IS_PASSWORD.match(kind) else 100_000)
    return True


@lru_cache(maxsize=4096)
def _secret_name(name: str) -> str | None:
    found = _IS_NAME.search(name[-40:])
    return found[0] if found else None


def _is_secret(name: str, sign: str, value: str, *, quoted: bool) -> bool:
    if _PLACEHOLDER.match(value) or value.lower().rstrip(".") in _PLAIN_WORDS:
        return False
    password = bool(_IS_PASSWORD.match(name))
    if value.startswith(("/", "./", "~/")) and (name.lower() == "pwd" or value.islower()):
        return False
    if " is" in sign and not quoted and not re.search(r"[0-9!@#$%^&*]", value.rstrip("!")):
        return False
    if quoted:
        return password or len(value) >= 6
    if _CODE.match(value) or (name == "passwd" and value.startswith("x:")):
        return False
    if not _WORD.fullmatch(value):
        return password or len(value) >= (10 if value.isdigit() else 6)
    # A bare word: a variable, prose, or a weak secret.
    if value.endswith(":") or (len(value) < 16 and re.search("(?i)pass|pwd|secret|token|key", value)):
        return name.isupper() and sign == "="
    if sign == "=" and name.isupper():
        return True
    return "_" not in value and (password or len(value) >= 20 or (sign == "=" and len(value) >= 8))


def _hide(found: re.Match[str]) -> str:
    name, sign, value = found.groups()
    before = found[0][: len(found[0]) - len(value)]
    if quote := _QUOTE.match(value):
        inner = value[quote.end() :].rstrip("\\")
        before, after = before + quote[0], value[quote.end() + len(inner) :]
        candidate = inner
    else:
        inner = value.rstrip(",;)}&") or value
        after = value[len(inner) :]
        candidate = re.split("[,;&)]", inner, maxsplit=1)[0] or inner
        if _IS_PASSWORD.match(name) and len(candidate) < 4:
            candidate = inner
    if len(inner) > _MAX_CODE_LENGTH and (not quote or not _PLACEHOLDER.match(inner)):
        return before + SECRET + after
    if _is_secret(name, sign, candidate, quoted=bool(quote)):
        return before + SECRET + after
    # What is kept may hold another assignment, as in f(token=token,password=x1).
    return before + (_assignment.sub(_hide, inner) if len(inner) <= _MAX_CODE_LENGTH else SECRET) + after


def _hide_flag(found: re.Match[str]) -> str:
    # "--token flag" is prose, but "--token abc123" is not.
    return found[0] if found[3].startswith("-") else _hide(found)


def _hide_header(match: str) -> str:
    scheme, _, value = match.rpartition(" ")
    is_prose = value.rstrip(".").replace("-", "").replace("/", "").isalpha() and (
        value[1:].islower() or value.isupper()
    )
    if scheme.lower().strip() == "basic" and (len(value) % 4 or value[1:].islower()):
        return match
    return match if is_prose and len(value) < 20 else f"{scheme} {SECRET}"


def _hide_mysql(match: str) -> str:
    command, _, password = match.rpartition(" -p")
    # These are options of `find`, after a folder named mysql.
    if password.rstrip(";|)") in ("rint", "rint0", "rintf", "rune", "erm", "ath"):
        return match
    return f"{command} -p{password[0] if password[0] in _QUOTES else ''}{SECRET}"


def _hide_base64(match: str) -> str:
    """The lines of a private key are recognized by their form, since truncation may have cut its markers."""
    capitals, small = sum(map(str.isupper, match)), sum(map(str.islower, match))
    is_random = min(capitals, small) * 5 > len(match) and match.count("/") * 8 < len(match)
    return SECRET if is_random and not re.match(r"sha\d+-", match) else match


RULES = (
    Rule(rf"-{{4,5}} ?BEGIN {_PEM}[^\x1f]*?-{{4,5}} ?END {_PEM}", "[PRIVATE_KEY]", "PRIVATE KEY"),
    Rule(
        rf"-{{4,5}} ?BEGIN {_PEM}(?:{_BREAK}*(?:[A-Za-z0-9+/=]{{16,}}|(?:Proc-Type|DEK-Info): [A-Z0-9,-]+))*",
        "[PRIVATE_KEY]",
        "PRIVATE KEY",
    ),
    Rule(
        rf"(?:[A-Za-z0-9+/=]{{16,}}{_BREAK}*)*[A-Za-z0-9+/=]*{_BREAK}*-{{4,5}} ?END {_PEM}",
        "[PRIVATE_KEY]",
        "PRIVATE KEY",
    ),
    Rule(rf"{START}(?-u:{VENDOR_KEY})", "${1}" + SECRET, rf"(?-u:{VENDOR_KEY})"),
    Rule(
        r"(?:sha[0-9]+-)?[A-Za-z0-9+/]{60,}={0,2}", _hide_base64, r"[A-Za-z0-9+/]{60}", is_searched_alone=True
    ),
    Rule(r"""(:\\?/\\?/)[^\s:/@"'\[]*:[^\s/"']+@""", "${1}[USER]:[SECRET]@", "@"),
    Rule(r"(://)[A-Za-z0-9_-]{16,}@", "${1}[SECRET]@", "@"),
    Rule(
        r"(hooks\.slack\.com/[a-z]+/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot"
        r"|[?&](?:sig|[Ss]ignature|X-Amz-Signature|key)=)[A-Za-z0-9/:%+_-]{16,}",
        "${1}" + SECRET,
    ),
    Rule(r"(?:[Bb]earer|BEARER|Basic) +[A-Za-z0-9._~+/=-]{8,}", _hide_header),
    Rule(
        r"""((?i-u:authorization)\\*["']?[:=] *\\*["']?(?:[A-Za-z-]+ )?)"""
        r"""[A-Za-z._~+/-]*[0-9=][A-Za-z0-9._~+/=:-]{3,}"""
        r"""|((?:Cookie|cookie|COOKIE)\\*["']?: *\\*["']?)[A-Za-z0-9_.-]+=[^\n"'\\]+""",
        "${1}${2}" + SECRET,
        "uthorization|UTHORIZATION|ookie|OOKIE",
    ),
    Rule(
        r"""((?:curl [^\n|;&]*?(?:-u|--user)[ =]?["']?[A-Za-z0-9._@-]*:"""
        r""""""
        r"""|(?:sshpass|docker login|mongosh|az login)(?: [^\n|;&]*?)? -p ?"""
        r"""|redis-cli(?: [^\n|;&]*?)? -a )["']?)"""
        r"""[^\s"'\\$][^\s"'\\]*""",
        "${1}" + SECRET,
        "curl |sshpass|docker login|mongosh|az login|redis-cli",
    ),
    Rule(r"""(?:mysql[a-z]*|mariadb)(?: [^\n|;&]*?)? -p["']?[^\s"'`\\$]+""", _hide_mysql, "mysql|mariadb"),
    Rule(
        _FLAG,
        lambda match: _flag.sub(_hide_flag, match),
        r"--[a-z-]*(?:pass|pwd|secret|token|key|cred)[a-z-]* ",
    ),
    Rule(_ASSIGNMENT, lambda match: _assignment.sub(_hide, match)),
)
