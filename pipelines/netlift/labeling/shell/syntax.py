"""Splitting a script into its simple commands and the operators between them."""

import re
from functools import cache

import tree_sitter_bash
from msgspec import Struct
from tree_sitter import Language, Node, Parser


class Piece(Struct, gc=False):
    """A simple command's words, or the pieces of a subshell, loop or branch, and the operator after it."""

    words: list[str]
    group: "list[Piece] | None" = None
    operator: str = ";"


_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&"}
# The grammar nests `a && b 2>&1 | c` as `(a && b) | c`, so only the order of these nodes' parts is used.
_INFIX = frozenset(("list", "pipeline", "redirected_statement", "heredoc_redirect", "negated_command"))
_GROUPS = frozenset((
    "subshell", "compound_statement", "do_group", "for_statement", "c_style_for_statement", "while_statement",
    "if_statement", "elif_clause", "else_clause", "case_statement", "case_item", "ERROR",
))  # fmt: skip
_NOT_WORDS = frozenset(("variable_assignment", "file_redirect", "herestring_redirect", "comment"))
_DEEPEST = 40

_WORD = r"""(?:[\w./:@%+,=*?~^-]++|'[^']*+'|"(?:[^"\\`$]++|\\.)*+")++"""
_REDIRECT = r"2>&1|2?>/dev/null"
_RESERVED = (
    r"(?:if|for|while|until|case|select|function|export|declare|local|unset|readonly|typeset)\b|\w+\+?="
)
_COMMAND = rf"(?!{_RESERVED}){_WORD}(?: ++(?!2>){_WORD})*+(?: ++(?:{_REDIRECT}))*+"
_is_plain = re.compile(rf"{_COMMAND}(?: *+(?:&&|\|\|?|;) *+{_COMMAND})*+").fullmatch
_tokens = re.compile(rf"{_REDIRECT}|&&|\|\|?|;|{_WORD}").findall
_has_syntax = re.compile(rf"[^\w ./:@%+,=*?~^-]|^ *(?:{_RESERVED})").search


def split(script: str) -> list[Piece]:
    """Most commands are words joined by operators, which cost a tenth as much without the grammar."""
    if not _has_syntax(script):
        words = script.split()
        return [Piece(words)] if words else []
    if not _is_plain(script):
        return split_by_grammar(script)
    pieces = [Piece([])]
    for token in _tokens(script):
        if token in {"&&", "||", "|", ";"}:
            pieces[-1].operator = token
            pieces.append(Piece([]))
        elif not token.startswith(("2>", ">")):
            pieces[-1].words.append(_unquoted(token))
    return pieces


def split_by_grammar(script: str) -> list[Piece]:
    """Broken syntax gives the commands that the grammar still recognises."""
    source = script.encode(errors="replace")
    pieces: list[Piece] = []
    _collect(_parser().parse(source).root_node, source, pieces, 0)
    return pieces


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def _collect(parent: Node, source: bytes, pieces: list[Piece], depth: int) -> None:
    # A long chain of && nests once for each link, so it is unrolled without recursion.
    waiting = parent.children[::-1]
    while waiting:
        node = waiting.pop()
        kind = node.type
        if kind == "command":
            words = [
                _unquoted(source[part.start_byte : part.end_byte].decode(errors="replace"))
                for part in node.children
                if part.type not in _NOT_WORDS
            ]
            pieces.append(Piece(words))
        elif kind in _INFIX:
            waiting += node.children[::-1]
        elif kind in _OPERATORS and pieces:
            pieces[-1].operator = _OPERATORS[kind]
        elif kind == "test_command":
            pieces.append(Piece(["test"]))
        elif kind in {"variable_assignment", "declaration_command", "unset_command"}:
            pieces.append(Piece(["export"]))
        elif kind in _GROUPS and depth < _DEEPEST:
            group: list[Piece] = []
            _collect(node, source, group, depth + 1)
            pieces.append(Piece([], group))


def _unquoted(word: str) -> str:
    if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"":
        return word[1:-1].replace('\\"', '"') if word[0] == '"' else word[1:-1]
    return word
