"""Logins of the form user@host, one-time codes, and the ids of cloud accounts."""

import re

from netlift.privacy.rules.credentials import SECRET
from netlift.privacy.rules.rule import Rule

ACCOUNT = "[ACCOUNT]"

_LOGIN = r"(?P<user>[A-Za-z_][A-Za-z0-9._-]+)[@㉿](?P<host>[A-Za-z][A-Za-z0-9._-]*|\[IP\])"
_START = r"(?:^|\\[nrt]|[^A-Za-z0-9._/@-])"
# What surrounds a login tells it from a package's version, such as react@latest.
LOGINS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"{_START}{_LOGIN}(?:: ?~|:/(?:[^\s$#]*[$#]|home|Users)| MINGW| MSYS|'s password"
        r"|: Permission|\)-\[)",
        rf"\[{_LOGIN}[ :][^\]\n]+\] ?[$#%]",
        rf"(?:^|\n|\\n|[\x22`>)]) *{_LOGIN}(?: [^\s]+ [%$#](?:\s|$)| ~|[$#%] | [^\s]+> )",
        rf"(?:(?:ssh|scp|sftp|rsync|mosh|ssh-copy-id)(?: [^\n|;&@]+)? |(?:ssh|sftp)://){_LOGIN}",
    )
)

_IS = r"""\\*["']?[ \t]*[:=]?[ \t]*\\*["']?"""
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_AWS = r"[0-9]{12}|[0-9]{4}-[0-9]{4}-[0-9]{4}"
_HEX = r"[0-9a-f]{32}"
_ENDS = r"([^0-9A-Za-z-]|$)"
_CLOUD_HOST = r"\.dkr\.ecr|\.signin\.aws|\.r2\.cloudflare"
# Each has what stands before the id, the id, and what follows it.
CLOUD_IDS = (
    r"(arn:aws[a-z-]*:[a-z0-9-]*:[a-z0-9-]*:)([0-9]{12})(:)",
    rf"()([0-9]{{12}}|{_HEX})({_CLOUD_HOST})",
    rf"(amazonaws\.com/|cloudflare\.com/|/accounts/|projects/)([0-9]{{12}}|{_HEX}){_ENDS}",
    rf"((?:[Aa]ccount|ACCOUNT|Owner)(?:[ _-]?(?:I[Dd]|id|[Nn]umber|[Tt]ag))?{_IS})({_AWS}|{_HEX}){_ENDS}",
    r"(/subscriptions/|microsoftonline\.com/|(?:(?:[Ss]ubscription|SUBSCRIPTION|[Tt]enant|TENANT)[ _-]?"
    rf"(?:I[Dd]|id)|--subscription|--tenant){_IS})({_UUID})()",
    r"((?:[Bb]illing|BILLING)[A-Za-z _-]*[/=: \x22']+)([0-9A-F]{6}-[0-9A-F]{6}-[0-9A-F]{6})()",
    r"(gcloud [^\n|;&]*(?:--project[ =]|set project )|(?:GOOGLE_CLOUD|GCLOUD|GCP)_PROJECT(?:_ID)?=[\x22']?)"
    r"([a-z][a-z0-9-]{4,28}[a-z0-9])()",
)
# A search that must count every run of digits is slow.
_ANY_CLOUD_ID = "|".join((CLOUD_IDS[0], _CLOUD_HOST, *CLOUD_IDS[2:]))

_ONE_TIME = r"(?:[th]?otp|mfa|2fa|two[ _-]?factor|one[ _-]?time)(?:[ _-]?(?:code|token|password))?"
_CODE = r"(?:token|auth|authorization|verification|verify|device|sms|recovery|backup|security|pass)[ _-]?code"


def _hide_login(found: re.Match[str]) -> str:
    if found["user"] == "git":
        return found[0]
    start, end = found.start("user") - found.start(), found.end("host") - found.start()
    return f"{found[0][:start]}[USER]@[HOST]{found[0][end:]}"


def _login_rule(login: re.Pattern[str]) -> Rule:
    return Rule(login.pattern, lambda match: login.sub(_hide_login, match), "[A-Za-z0-9_][@㉿][A-Za-z]")


# These go before the rules for numbers, which would take a part of some.
NUMBER_RULES = (
    *(Rule(pattern, f"${{1}}{ACCOUNT}${{3}}", _ANY_CLOUD_ID) for pattern in CLOUD_IDS),
    Rule(
        rf"((?:^|[^A-Za-z]|\\n)(?i-u:{_ONE_TIME}|{_CODE}|--pin)(?: is)?{_IS}|--code[ =][\x22']?)"
        r"(?:[0-9]{3} [0-9]{3}|[A-Z0-9]{4,5}-[A-Z0-9]{4,5}|[0-9]{6,10})([^0-9A-Za-z]|$)"
        rf"|(--(?:{_ONE_TIME}|{_CODE}|pin)[ =][\x22']?)[A-Za-z]*[0-9][A-Za-z0-9-]{{3,}}",
        "${1}${3}" + SECRET + "${2}",
        "(?i-u:otp|mfa|2fa|factor|one[ _-]?time|--pin|--[a-z-]*code)"
        "|(?i-u:code)(?: is)?[ :=\\\\\"']+[0-9A-Z]{3}",
    ),
)
# These go after the rules for addresses.
LOGIN_RULES = (
    *map(_login_rule, LOGINS),
    # The owner may be an organization, whose name is all over its code, so it goes only here.
    Rule(r"(Merge pull request #[0-9]+ from )[A-Za-z0-9-]+/", "${1}[USER]/"),
    Rule(r"(\\[nrt])?[A-Za-z_][A-Za-z0-9._-]*@\[IP\]", "${1}[USER]@[IP]", r"@[0-9]"),
)
