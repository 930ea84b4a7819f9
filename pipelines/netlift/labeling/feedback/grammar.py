"""Handles negation, conditions and questions in a concept string.

Patterns are regular expressions over concept names. Polars runs them in linear time.
"""

import re

import polars as pl

from netlift.labeling.feedback.concepts import symbol

_GROUPS = {
    # Where a sentence ends, and where a clause does.
    "PERIOD": "STOP ASK BANG PASTE",
    "PAUSE": "STOP ASK BANG PASTE COMMA BUT",
    "NEGATION": "NOT CANT NEVER NOTHING WITHOUT DONT",
    "SUCCEEDS": "WORKS FIXED PASS",
    "APPROVAL": "WORKS FIXED PASS GOOD RIGHT ACCEPT LGTM BETTER MUCHBETTER CLEAR",
    "ACCLAIM": "GREAT KUDOS LOVE PERFECTLY GOODIDEA",
    "FAULT": "FAIL WRONG NOTASKED MISSING GLITCH BLAME ABSENT",
    "TROUBLE": "ERROR PROBLEM",
    "DISPLEASURE": "UGLY DISLIKE ANGRY FEDUP SARCASM",
    "REQUEST": "PLEASE LETS GO SHIP NEXT ADD CHECK FIX REMOVE",
    "FILLER": "OK YES HMM HESITATES THANKS COOL COMMA STOP BANG DUDE FINALLY",
}
START = "^[FILLER QUOTE]*"
_NAME = re.compile(r"[A-Z]{2,}")


def pattern(rule: str) -> str:
    """A rule as a regular expression. WORD is anything within a clause, and OPEN is a clause's start."""
    rule = rule.replace("WORD", "[^PAUSE]").replace("OPEN", "(?:^|[PAUSE])").replace("CLOSE", "(?:$|[PAUSE])")
    return _NAME.sub(lambda name: "".join(map(symbol, _GROUPS.get(name[0], name[0]).split())), rule).replace(
        " ", ""
    )


# Applied in order. Groups of concepts stand inside square brackets.
_NEGATIONS = (
    ("(OPEN) NOT (CLOSE)", "${1} NO ${2}"),
    ("(WORD) SOTHAT", "${1} ENSURE"),
    (f"({START}) LIKEWISE (CLOSE)", "${1} SAME ${2}"),
    ("([CLAIMED DOUBT] WORD{0,4}) [APPROVAL]", "${1} WANTED"),
    # Portuguese and Spanish "continua" is an order at the start of a clause, and a report after a subject.
    ("([_ THIS QUOTE ERROR PROBLEM]) CONTINUES", "${1} STILL"),
    ("CONTINUES", "GO"),
    # "Remove the duplicated code" is a new request, and "my bad, it never ran" is about the user.
    ("(OPEN [PLEASE LETS NOW NEXT OK]* REMOVE WORD{0,3}) [GLITCH ODD]", "${1} _"),
    ("MYBAD COMMA? WORD{0,2} [NEGATION MISSING WRONG] WORD*", "MYBAD"),
    ("ONLY _? [SUCCEEDS WORK]", "FAIL"),
    ("[NOLONGER] WORD{0,2} [SUCCEEDS WORK BEHAVES SEE]", "FAIL"),
    ("[NOLONGER] WORD{0,3} [FAIL TROUBLE GLITCH]|[NO WITHOUT] _? [TROUBLE]|NOTHING WRONG", "CLEAR"),
    ("NOT [_ THIS GETTING SEE BEHAVES]{0,3} [FAIL TROUBLE GLITCH] _? ANYMORE", "CLEAR"),
    ("NOT [GETTING SEE]? _? [TROUBLE]|[TROUBLE] [_ ALL ALREADY]{0,2} GONE|[TROUBLE] NOT BEHAVES", "CLEAR"),
    ("NOT VERY? [WRONG UGLY]", "_"),
    ("[NEGATION NOLONGER] [_ VERY SEEMS THIS ACTUALLY ALL STILL]{0,3} [SUCCEEDS WORK ACCEPT]", "FAIL"),
    ("[NEGATION] [_ VERY SEEMS THIS ALL]{0,2} [GOOD RIGHT LGTM GREAT PERFECTLY BETTER COOL]", "WRONG"),
    ("[NEGATION] [_ VERY]? [LIKE LOVE]", "DISLIKE"),
    ("[NOT CANT NEVER NOTHING] [_ VERY SEEMS THIS QUOTE]{0,3} [BEHAVES SEE]", "ABSENT"),
    ("[GETTING BEHAVES] NO _", "ABSENT"),
    ("[FAIL ABSENT] (WORD{0,3}) [RIGHT PERFECTLY GOOD]", "FAIL ${1}"),
    ("[RIGHT WORKS] [_]? [ABSENT]", "FAIL"),
    ("NOT [FAIL GLITCH ERROR] _? CHANGED", "CLEAR"),
    (f"{START} [ACCLAIM] [FILLER]* NOW [_ VERY THIS ALL]{{0,2}} [FAIL ABSENT GONE]", "SARCASM FAIL"),
    ("([FAIL BLAME] [^BUT]{0,4}) [STOP COMMA] [GREAT KUDOS] [STOP BANG]* $", "${1} SARCASM"),
    (f"{START} [ANGRY FEDUP] ([_ THIS VERY SEEMS FILLER]{{0,4}} [ACCLAIM LGTM])", "COOL ${1}"),
    (
        "(OPEN [PLEASE LETS NOW NEXT]* [ADD FIX]|SHOULD|PLEASE) (WORD{0,5}) [APPROVAL GREAT COOL PERFECTLY]",
        "${1} ${2} WANTED",
    ),
)
# Chinese and Japanese put "if" and "so that" after the clause.
_SUPPOSED = "[IF ENSURE] WORD*|WORD* IFSO"
_ORDERED = "(OPEN [PLEASE LETS NOW NEXT OK YES]* [ADD CHECK REMOVE SHIP GO]) WORD*"
_ASKED = "(?:WHETHER|WHAT) WORD* (?:$|ASK)|WORD* ASK"


def resolved(meaning: pl.Expr) -> pl.Expr:
    """With negation resolved: NOT WORKS is FAIL, and NO ERROR is CLEAR."""
    for rule, replacement in _NEGATIONS:
        meaning = meaning.str.replace_all(pattern(rule), pattern(replacement))
    return meaning


def actual(meaning: pl.Expr) -> pl.Expr:
    """Without conditions, aims and the objects of orders: "if it fails", "add a test for the crash"."""
    return meaning.str.replace_all(pattern(_SUPPOSED), symbol("IF")).str.replace_all(
        pattern(_ORDERED), "${1}"
    )


def first_sentence(meaning: pl.Expr) -> pl.Expr:
    """Most feedback is here, before the next request."""
    return meaning.str.extract(pattern(f"({START} [^PERIOD]{{0,10}})"))


def stated(meaning: pl.Expr) -> pl.Expr:
    """Without questions."""
    return meaning.str.replace_all(pattern(_ASKED), symbol("ASK"))
