"""Splitting a script into its simple commands and the operators between them."""

import re
from functools import cache

import tree_sitter_bash
from msgspec import Struct
from tree_sitter import Language, Node, Parser


class Command(Struct, gc=False):
    """A simple command's words, or the commands of a subshell, loop or branch, and the operator after it."""

    words: list[str]
    group: "list[Command] | None" = None
    operator: str = ";"
    # The file that its standard output is redirected to.
    output: str | None = None


_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&"}
# The grammar nests `a && b 2>&1 | c` as `(a && b) | c`, so only the order of these nodes' parts is used.
_INFIX = frozenset(("list", "pipeline", "redirected_statement", "heredoc_redirect", "negated_command"))
_GROUPS = frozenset((
    "subshell", "compound_statement", "do_group", "for_statement", "c_style_for_statement", "while_statement",
    "if_statement", "elif_clause", "else_clause", "case_statement", "case_item", "ERROR",
))  # fmt: skip
_NOT_WORDS = frozenset(("variable_assignment", "file_redirect", "herestring_redirect", "comment"))
_MAX_DEPTH = 40

_WORD = r"""(?:[\w./:@%+,=*?~^-]++|'[^']*+'|"(?:[^"\\`$]++|\\.)*+")++"""
_REDIRECT = r"2>&1|2?>/dev/null"
_RESERVED = (
    r"(?:if|for|while|until|case|select|function|export|declare|local|unset|readonly|typeset)\b|\w+\+?="
)
_COMMAND = rf"(?!{_RESERVED}){_WORD}(?: ++(?!2>){_WORD})*+(?: ++(?:{_REDIRECT}))*+"
_is_plain = re.compile(rf"{_COMMAND}(?: *+(?:&&|\|\|?|;) *+{_COMMAND})*+").fullmatch
_tokens = re.compile(rf"{_REDIRECT}|&&|\|\|?|;|{_WORD}").findall
_to_file = re.compile(r">>? *+(?!&|/dev/null)(\S+)").match
_has_syntax = re.compile(rf"[^\w ./:@%+,=*?~^-]|^ *(?:{_RESERVED})").search


def split(script: str) -> list[Command]:
    """Plain words joined by operators, the usual case, skip the parser, which is ten times slower."""
    if not _has_syntax(script):
        words = script.split()
        return [Command(words)] if words else []
    if not _is_plain(script):
        return split_by_grammar(script)
    commands = [Command([])]
    for token in _tokens(script):
        if token in {"&&", "||", "|", ";"}:
            commands[-1].operator = token
            commands.append(Command([]))
        elif not token.startswith(("2>", ">")):
            commands[-1].words.append(_unquoted(token))
    return commands


def split_by_grammar(script: str) -> list[Command]:
    """Broken syntax gives the commands that the grammar still recognises."""
    source = script.encode(errors="replace")
    commands: list[Command] = []
    _collect(_parser().parse(source).root_node, source, commands, 0)
    return commands


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def _collect(parent: Node, source: bytes, commands: list[Command], depth: int) -> None:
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
            commands.append(Command(words))
        elif kind in _INFIX:
            waiting += node.children[::-1]
        elif kind in _OPERATORS and commands:
            commands[-1].operator = _OPERATORS[kind]
        elif kind == "file_redirect" and commands:
            if target := _to_file(source[node.start_byte : node.end_byte].decode(errors="replace")):
                commands[-1].output = _unquoted(target[1])
        elif kind == "test_command":
            commands.append(Command(["test"]))
        elif kind in {"variable_assignment", "declaration_command", "unset_command"}:
            commands.append(Command(["export"]))
        elif kind in _GROUPS and depth < _MAX_DEPTH:
            group: list[Command] = []
            _collect(node, source, group, depth + 1)
            commands.append(Command([], group))


def _unquoted(word: str) -> str:
    if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"":
        return word[1:-1].replace('\\"', '"') if word[0] == '"' else word[1:-1]
    return word
