"""Whether a Python file that a call writes whole can be parsed."""

import ast
import re
import warnings

from netlift.records import Call

_MAX_SOURCE_LENGTH = 500_000
_HEREDOC = re.compile(
    r"""\bcat (?:> ?["']?[^\s"'<>]{1,300}\.py["']? ?<< ?(["']?)(\w{1,40})\1"""
    r"""|<< ?(["']?)(\w{1,40})\3 ?> ?["']?[^\s"'<>]{1,300}\.py["']?) ?\n"""
)
# Lines that a later Python may accept: type parameters and aliases, freer f-strings, t-strings,
# `except` without brackets, lazy imports, and unpacking in a comprehension.
_NEWER = re.compile(
    r"""\b(?:def|class) +\w+ *\[|\btype +\w+ *[\[=]|(?i:\b(?:r?t|tr)["']|\b(?:r?f|fr)["'][^{]{0,200}\{)"""
    r"""|\bexcept\b[^:(]{1,200},|\blazy +(?:import|from)\b"""
)
_UNDECIDABLE = ("f-string", "too many", "unpacking cannot be used")


def has_syntax_error(call: Call) -> bool | None:
    """None if the call writes no whole Python file, or this Python cannot tell."""
    if call.content is not None and call.path and call.path.endswith((".py", ".pyi", ".pyw")):
        return _fails(call.content)
    if call.command and "<<" in call.command and len(call.command) <= _MAX_SOURCE_LENGTH:
        errors = _heredocs(call.command)
        if errors:
            return True if True in errors else None if None in errors else False
    return None


def _heredocs(command: str) -> list[bool | None]:
    errors: list[bool | None] = []
    place = 0
    while found := _HEREDOC.search(command, place):
        place = (command + "\n").find(f"\n{found[2] or found[4]}\n", found.end() - 1)
        if place < 0:
            break
        body = command[found.end() : place]
        # The shell rewrites an unquoted document, and one inside `bash -c "…"`.
        nested = re.search(r"sh +-\w*c ", command[max(0, found.start() - 200) : found.start()])
        expanded = not (found[1] or found[3]) and re.search(r"[$`\\]", body)
        errors.append(None if nested or expanded else _fails(body))
    return errors


def _fails(source: str) -> bool | None:
    if len(source) > _MAX_SOURCE_LENGTH:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source.removeprefix("\ufeff"))
    except SyntaxError as error:
        if any(words in error.msg for words in _UNDECIDABLE) or _NEWER.search((error.text or "")[:1000]):
            return None
        return True
    except (RecursionError, MemoryError, ValueError):
        return None
    return False
