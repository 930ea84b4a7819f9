"""E-mail addresses, phone and card numbers, IP addresses and account names."""

import ipaddress
import re

from netlift.privacy.rules.rule import Rule

_ESCAPE = re.compile(r"(?:\\[nrt])?")
_NOT_AN_ADDRESS = re.compile(r"[\W_]*@|git@|.*\.(?:png|jpe?g|svg|webp|gif|service|patch|tgz|js|ts|json)$")

# A number stands alone unless it goes on, as in a hash, a UUID, a version or a decimal.
_ALONE = r"(?:(?<![A-Za-z0-9])(?<!\d[-.:])|(?<=\\[nrt]))"
_ENDS = r"(?![A-Za-z0-9]|[-.:]\d)"
_CARD = re.compile(
    rf"{_ALONE}(?=[3-6]|2[2-7])(?:\d{{13,19}}|"
    rf"\d{{4}}([ -])(?:\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{6}}\1\d{{4,5}})){_ENDS}"
)
_PHONE = re.compile(
    _ALONE
    + r"""(?:
        \+(?!(?:19|20)\d\d-\d\d-\d\d|\d+\.\d+(?![.\d]))[1-9](?:[ ().-]{0,2}\d){8,14}
      | (?:1[ .-])?(?:\(\d{3}\)[ ]?\d{3}[ .-]?|\d{3}-\d{3}-|\d{3}\.\d{3}\.|[2-9]\d\d[ ][2-9]\d\d[ ])\d{4}
      | 1[3-9]\d(?:\d{8}|[ -]\d{4}[ -]\d{4})
      | (?<!\d[ ])(?:\(0[1-9]\d{0,3}\)[ ]?|0[1-9]\d{0,3}[ -])(?:\d{3,4}[ -]\d{3,4}|\d{6,8})
      | (?<!\d[ ])0[1-9](?:[ .]\d\d){4}(?![ ]\d\d)
    )"""
    + _ENDS,
    re.VERBOSE,
)
_IPV4 = re.compile(r"(?:(?<![A-Za-z0-9])(?<!\d\.)|(?<=\\[nrt]))(?:\d{1,3}\.){3}\d{1,3}(?![A-Za-z0-9]|\.\d)")
_BEFORE_VERSION = re.compile(r"(?i)(?:version\W{0,4}|[=<>~]=)$")
_IPV6 = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))[0-9A-Fa-f]{0,4}(?::[0-9A-Fa-f]{0,4}){2,7}(?![A-Za-z0-9])"
)
_SLASH = r"(?:\\*/|\\+|%2[Ff]|%5[Cc])"
_ACCOUNT = r"[\p{L}\p{N}_][\p{L}\p{N}._-]*"
_FOLDERS = frozenset(
    """projects project code src dev development documents desktop downloads work workspace repos repo git
    github go library app apps tmp sites source
    """.split()  # noqa: SIM905
)


def _hide_address(match: str) -> str:
    address = _ESCAPE.sub("", match, count=1)
    return match if _NOT_AN_ADDRESS.match(address) else match[: len(match) - len(address)] + "[EMAIL]"


def _hide_numbers(match: str) -> str:
    match = _CARD.sub(lambda found: "[CARD]" if _passes_luhn(found[0]) else found[0], match)
    return _PHONE.sub("[PHONE]", match)


def _passes_luhn(number: str) -> bool:
    digits = [int(char) for char in reversed(number) if char.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _hide_ipv4(found: re.Match[str]) -> str:
    parts = [int(part) for part in found[0].split(".")]
    before = found.string[max(0, found.start() - 12) : found.start()]
    is_version = _BEFORE_VERSION.search(before) or (parts[0] < 10 and re.search(r"[A-Za-z][-/@]$", before))
    is_reserved = parts[0] in (0, 127, 255) or not any(parts[1:])
    return found[0] if max(parts) > 255 or is_version or is_reserved else "[IP]"


def _hide_ipv6(found: re.Match[str]) -> str:
    text = found[0]
    core = text if text.endswith("::") else text.rstrip(":")
    address = core if core.startswith("::") else core.lstrip(":")
    try:
        ipaddress.IPv6Address(address)
    except ValueError:
        return text
    # A slice such as [100::2] and a name such as Face::add are valid addresses too.
    return (
        text.replace(address, "[IP]")
        if re.match(r"(?i)[23][0-9a-f]{3}:|f[cde][0-9a-f]{2}:", address)
        else text
    )


def _hide_flat_path(match: str) -> str:
    """`jo.ann/shop` and `jo/ann-shop` flatten alike, so the second word goes unless it is a usual folder."""
    start, name = re.split(r"(?<=-Users-)|(?<=-home-)", match, maxsplit=1)
    second = name.partition("-")[2]
    return f"{start}[USER]-{second}" if second.lower() in _FOLDERS else f"{start}[USER]"


RULES = (
    Rule(
        r"(?:\\[nrt])?[A-Za-z0-9À-ÖØ-öø-ž._%+-]+(?:@|%40)(?:[A-Za-z0-9À-ÖØ-öø-ž-]+\.)+[A-Za-z]{2,}",
        _hide_address,
        r"(?:@|%40)[A-Za-z0-9À-ž-]+\.",
    ),
    Rule(
        r"(?:(?i-u:version)[ :=\x22'\\]{0,4}|[A-Za-z\\=<>~]?[A-Za-z=/@-])?[0-9]+(?:\.[0-9]+){3,}[A-Za-z]?",
        lambda match: _IPV4.sub(_hide_ipv4, match),
        r"[0-9]\.[0-9]{1,3}\.[0-9]{1,3}\.[0-9]",
    ),
    Rule(
        r"[A-Za-z0-9\\]*:[A-Za-z0-9]*:[A-Za-z0-9:]*",
        lambda match: _IPV6.sub(_hide_ipv6, match),
        r"[23fF][0-9A-Fa-f]{3}:(?::|[0-9A-Fa-f]{1,4}:[0-9A-Fa-f]{0,4}:)",
    ),
    Rule(
        r"((?i-u:phone|mobile|tel|call me|whatsapp)(?:[ _]?(?i-u:number|is|at|on))*|电话|手机|電話)"
        r"""([ :=：是号码.\\"']{1,8})\+?\(?[0-9](?:[ ()./-]{0,2}[0-9]){6,14}""",
        "${1}${2}[PHONE]",
    ),
    Rule(
        r"(?:\\?[A-Za-z]|[0-9][:.-])?[+(]?[0-9](?:[ ().-]{0,2}[0-9]){8,}(?:[A-Za-z]|:[0-9])?",
        _hide_numbers,
        r"[0-9](?:[ ().-]{0,2}[0-9]){8}",
    ),
    Rule(
        rf"((?:\\+|[A-Za-z]:/)(?:Users|users|Documents and Settings){_SLASH})"
        rf"{_ACCOUNT}(?: {_ACCOUNT}){{1,2}}([\\/])",
        "${1}[USER]${2}",
        r"(?:\\|:/)(?:[Uu]sers|Documents and)",
    ),
    Rule(
        rf"({_SLASH}(?:Users|home){_SLASH}|:\\+(?:users|USERS)\\+|/run/media/|pytest-of-){_ACCOUNT}",
        "${1}[USER]",
        "Users|home|USERS|users\\\\|/run/media/|pytest-of-",
        is_searched_alone=True,
    ),
    Rule(
        r"(?:^|\\[nrt]|[^A-Za-z0-9])-(?:mnt-[a-z]-)?(?:Users|home)-[\p{L}\p{N}._]+(?:-[\p{L}\p{N}._]+)?",
        _hide_flat_path,
        "-Users-|-home-",
    ),
    # The owner and group in a long listing.
    Rule(
        r"([-dl][-r][-w][-xsS][-r][-w][-xsS][-r][-w][-xtT][@+.]? +[0-9]+ +)"
        r"[A-Za-z][A-Za-z0-9._-]* +[A-Za-z0-9._-]+",
        "${1}[USER] [USER]",
        r"[-dl]r[-w][-xs][-r][-w][-xs]",
    ),
)
