"""Rewriting a message as a string of concepts that all covered languages share.

"still doesn't work", "还是不行" and "sigue sin funcionar" all become STILL FAIL or close to it. So a rule is
written once, and what the model learns in one language holds in the others. Each concept is one
private-use character, and any other word is "_".
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from zlib import crc32

import polars as pl

from netlift.labeling.feedback.preprocessing import CJK, PASTE, QUOTE, tokens

LEXICON = Path(__file__).with_name("lexicon")

_MARKS = {".": "STOP", ",": "COMMA", "?": "ASK", "¿": "WHETHER", "!": "BANG", PASTE: "PASTE", QUOTE: "QUOTE"}
# People mix languages. Where two lists have the same phrase, the later wins. "" is an unknown language.
_READ_WITH = {
    "en": ("zh", "ru", "en"),
    "zh": ("en", "zh"),
    "ja": ("en", "ja"),
    "es": ("en", "pt", "es"),
    "pt": ("en", "es", "pt"),
    "ru": ("en", "ru"),
    "": ("pt", "es", "en"),
}
_SYMBOLS = r"\x{f0000}-\x{fffff}"
_CHOICE = re.compile(r"\(([^()]*)\)")
_SPACELESS = re.compile(f"[{CJK}]")
_REST_OF_WORD = "\x01"


@cache
def symbol(concept: str) -> str:
    """The character for a concept. It follows from the name, so a new concept disturbs no other."""
    return "_" if concept == "_" else chr(0xF0000 + crc32(concept.encode()) % 0xFFFE)


def concepts(words: pl.Series, language: pl.Series) -> pl.Series:
    """The concept string of each tokenised text. The longest phrase wins."""
    tagged = words.clone()
    language = language.fill_null("")
    for code in language.unique():
        rows = (language == code).arg_true()
        rewritten = pl.lit(words.gather(rows)).str.replace_many(*_phrases(code), leftmost=True)
        tagged.scatter(rows, pl.select(rewritten).to_series())
    stop, paste = symbol("STOP"), symbol("PASTE")
    return (
        tagged.str.replace_all(f"{_REST_OF_WORD}[^ ]*", "")
        .str.replace_all(f"[{CJK}]{{1,3}}|[^ {CJK}{_SYMBOLS}]+", "_")
        .str.replace_all(" ", "", literal=True)
        .str.replace_all(f"{stop}*{paste}[{stop}{paste}]*", paste)
        .str.replace_all(f"{stop}{{2,}}", stop)
        .str.strip_chars(stop)
    )


def entries(language: str) -> Iterator[tuple[str, list[str]]]:
    """Each phrase in one language's file, with its concepts."""
    for line in (LEXICON / f"{language}.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            names, _, listed = line.partition(":")
            for entry in listed.split(","):
                for phrase in _spelled_out(entry):
                    yield phrase, names.split()


def _spelled_out(entry: str) -> Iterator[str]:
    if choice := _CHOICE.search(entry):
        for option in choice[1].split("|"):
            yield from _spelled_out(entry[: choice.start()] + option + entry[choice.end() :])
    elif entry.strip():
        yield entry.strip()


@cache
def _patterns(language: str) -> dict[str, str]:
    listed = list(entries(language))
    frame = pl.DataFrame({"phrase": [phrase for phrase, _ in listed]}, schema={"phrase": pl.String})
    patterns = {}
    for (phrase, names), spaced in zip(
        listed, frame.select(tokens(pl.col("phrase"))).to_series(), strict=True
    ):
        pattern, meaning = spaced, " " + "".join(map(symbol, names))
        # Chinese and Japanese have no spaces. There, ^ and $ tie a phrase to the edge of a run of characters.
        if _SPACELESS.match(phrase):
            pattern = pattern.lstrip()
        if phrase.endswith("*") or _SPACELESS.match(phrase[-1]):
            pattern = pattern.rstrip()
        patterns[pattern] = meaning + (_REST_OF_WORD if phrase.endswith("*") else " ")
    return patterns


@cache
def _phrases(language: str) -> tuple[pl.Expr, pl.Expr]:
    """Every pattern for a language, longest first, and their replacements."""
    merged = {f" {mark} ": f" {symbol(name)} " for mark, name in _MARKS.items()}
    for code in _READ_WITH.get(language, _READ_WITH["en"]):
        merged |= _patterns(code)
    phrases = sorted(merged, key=len, reverse=True)
    return pl.lit(pl.Series(phrases)).implode(), pl.lit(pl.Series(map(merged.get, phrases))).implode()
