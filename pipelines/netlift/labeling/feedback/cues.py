"""The rules. Each is a feature of the model, and its name is stored as a label's reason."""

import polars as pl

from netlift.labeling.feedback.grammar import START, pattern

# For each label: a rule's name, the view of the message that it reads, and its pattern.
RULES: dict[str, dict[str, tuple[str, str]]] = {
    "confirmation": {
        "approves": ("stated", "[APPROVAL]"),
        "opens_with_any_approval": (
            "stated",
            f"{START} [_ THIS SEEMS VERY NOW]{{0,3}} [GREAT KUDOS LOVE APPROVAL]",
        ),
        "accepts": ("stated", "ACCEPT"),
        "says_it_works": ("stated", "[SUCCEEDS CLEAR] [^PAUSE REQUEST]{0,3} CLOSE"),
        "opens_with_it_works": ("stated", f"{START} [^PAUSE REQUEST]{{0,5}} [SUCCEEDS CLEAR ACCEPT]"),
        "works_now": (
            "stated",
            "NOW [^PAUSE REQUEST]{0,4} [APPROVAL]|[APPROVAL BEHAVES] WORD{0,2} NOW CLOSE",
        ),
        "looks_good": ("stated", "LGTM|[SEEMS THIS] VERY? [GOOD RIGHT GREAT]"),
        "opens_with_approval": ("stated", f"{START} [^PAUSE REQUEST]{{0,4}} [APPROVAL] WORD{{0,2}} CLOSE"),
        "approves_in_part": ("stated", "[APPROVAL ACCLAIM] WORD{0,3} [COMMA STOP BANG]? BUT"),
        "can_now": ("stated", "ABLE [^PAUSE REQUEST]{0,4} [NOW CHANGED]|[NOW FINALLY ALREADY] _? ABLE"),
        "happens_now": (
            "stated",
            "OPEN [FILLER]* [_ THIS ALL]{0,3} [NOW FINALLY ALREADY] [_ THIS]{0,2} BEHAVES|FINALLY",
        ),
        "works_well": ("stated", "[SUCCEEDS BEHAVES] _? [GREAT PERFECTLY GOOD RIGHT]"),
    },
    "praise": {
        "opens_with_praise": ("stated", f"{START} [_ THIS SEEMS VERY NOW WORKS]{{0,3}} [ACCLAIM]"),
        "first_word_praises": ("stated", f"{START} [ACCLAIM]"),
        "exclaims_praise": ("stated", "OPEN [FILLER VERY]* [ACCLAIM] (?:CLOSE|[THANKS NOW])"),
        "praises": ("stated", "[ACCLAIM] WORD{0,2} CLOSE|[KUDOS LOVE]"),
        "praises_the_idea": ("stated", "GOODIDEA|[ACCLAIM] _? PLAN|PLAN WORD{0,3} [ACCLAIM]"),
        "likes": ("stated", f"{START} LIKE|MUCHBETTER"),
    },
    "complaint": {
        "is_displeased": ("whole", "[DISPLEASURE]"),
        "swears": ("whole", "ANGRY"),
        "exasperated": ("whole", "FEDUP"),
        "disparages": ("actual", "[UGLY DISLIKE]"),
        "opens_with_displeasure": ("actual", f"{START} WORD{{0,5}} [DISPLEASURE]"),
        "reproaches": ("whole", "WHYYOU|ISAID|CLAIMED|YOU _? AGAIN|AGAIN YOU"),
        "protests": ("whole", "(?:^|[STOP BANG]) [HMM HESITATES NO UGH COMMA]* DUDE|NO BANG"),
        "rebukes": ("actual", "DUDE [^PERIOD]{0,8} [FAULT NOT STILL YOU YOUDID]|[FAULT NO] COMMA? DUDE"),
        "accuses": ("actual", "[BLAME NOTASKED ISAID] .{0,25} [BLAME NOTASKED ISAID AGAIN STILL BANG DONT]"),
        "fails_yet_again": ("actual", "AGAIN WORD{0,2} [FAULT TROUBLE]|[FAULT] WORD{0,3} AGAIN"),
    },
    "correction": {
        "finds_fault": ("actual", "[FAULT TOO SAME UGLY DISLIKE]"),
        "says_it_fails": ("stated", "FAIL"),
        "not_what_was_asked": ("actual", "NOTASKED|IMEANT|ISAID"),
        "does_not_happen": ("stated", "ABSENT|CANT"),
        "describes_a_defect": ("stated", "[GLITCH TOO ODD]"),
        "blames": ("actual", "BLAME|WHYYOU"),
        "opens_with_a_fault": ("actual", f"{START} [NO BUT COMMA]* WORD{{0,7}} [FAULT]"),
        "still_fails": (
            "actual",
            "STILL WORD{0,5} [FAULT TROUBLE NOT CANT NOTHING NO GETTING]|SAME|[TROUBLE] _? STILL",
        ),
        "still_so": ("stated", f"{START} [NO BUT COMMA]* WORD{{0,4}} STILL"),
        "opens_with_no": ("whole", "^[HMM HESITATES COMMA UGH DUDE]* NO"),
        "tried_and_failed": (
            "actual",
            "TRIED [^PERIOD]{0,14} [FAULT TROUBLE NOT CANT STILL NOTHING GETTING]",
        ),
        "should_be_otherwise": (
            "actual",
            "SUPPOSED|SHOULD [^PERIOD]{0,8} [NOT INSTEAD]|NOT THIS [^PERIOD]* INSTEAD",
        ),
        "hesitates": ("whole", "^[FILLER]* [HESITATES UGH]"),
        "falls_short": ("stated", f"{START} NEARLY|[APPROVAL ACCLAIM] [^PERIOD]{{0,6}} BUT"),
        "doubts": ("whole", "DOUBT"),
        "pastes_a_review": ("whole", "SEVERITY"),
    },
    "change_of_mind": {
        "retracts": ("actual", "RETRACT"),
        "goes_back": ("actual", "REVERT"),
        "thinks_again": (
            "actual",
            "[ACTUALLY SORRY MYBAD] [^PERIOD]{0,8} [REVERT REMOVE NONEED INSTEAD PREFER DONT]",
        ),
        "opens_with_actually": ("actual", f"{START} [SORRY NO COMMA]* ACTUALLY"),
        "no_longer_wanted": ("actual", "NONEED WORD{0,5} ANYMORE"),
    },
}

# Evidence against a label, or about the kind of turn.
CIRCUMSTANCES = {
    "own_mistake": ("whole", "MYBAD"),
    "permits": ("whole", "[APPROVAL ACCLAIM SOUNDSGOOD YES] [^PERIOD]{0,3} [PERIOD]? [LETS PLEASE]? GO"),
    "opens_with_yes": ("whole", "^[HMM OK COMMA]* [YES SOUNDSGOOD]"),
    "opens_with_a_request": ("whole", f"{START} NOW? [REQUEST ADDRESS]"),
    "opens_with_a_question": ("whole", f"{START} [WHAT WHETHER]"),
    "only_pastes": ("whole", "^[_ QUOTE COMMA STOP]{0,3} PASTE [_ QUOTE COMMA STOP PASTE]*$"),
    "is_brief": ("whole", "^.{0,4}$"),
    "is_long": ("whole", "^.{45}"),
}

_FAILURE = (
    r"(?-u:\b)(?:[A-Za-z]*(?:Error|Exception)(?::|\]| at| in)|ERROR|FAIL|ERR!|error(?::| TS|\[| CS)"
    r"|Traceback|Uncaught|[Ff]ailed (?:to|with)|[1-9][0-9]* (?:failed|errors?)|panic:|fatal:"
    r"|[Cc]annot (?:find|read)|is not (?:defined|a func|assignable|recognized)|not found|ts\([0-9]+\)"
    r"|exit (?:code|status) [1-9]|Internal Server|Bad Request|Warning:|Timeout|Failed|[Pp]ermission denied"
    r"|does not exist on|has no (?:attribute|member|exported)|No (?:such file|module named)|Unexpected token"
    r"|undefined (?:reference|method)|Segmentation fault|E(?:CONN[A-Z]+|NOENT|ACCES|ADDRINUSE)|Unhandled)"
    r"|[×✗] [A-Z]|不能将类型|不存在属性"
)
# Patterns on the message as typed, for what the concepts do not carry.
_WORDING = {
    "pastes_a_failure": _FAILURE,
    "pastes_a_diagnostic": r"\.[a-z]{1,4}:[0-9]+:[0-9]+",
    "grades_a_finding": (
        r"(?im)(?:high|medium|low) severity|findings?:"
        r"|^\W*(?:[0-9]\. )?\W*(?:high|medium|low|critical|major|minor|p[0-3])\W{0,3}[:\]—-]"
    ),
    "says_a_check_fails": (
        r"(?i)(?-u:\b)(?:tests?|lint[a-z]*|build|ci|checks?|typecheck) (?:[a-z]+ ){0,2}(?:fail|error|broke)"
    ),
    "asks_in_the_negative": r"(?i)(?:should|is|did|does|are|was)n'?t (?:it|this|that|we|you|there) ",
    "says_what_you_did": r"(?i)you(?:'ve| have| just)? (?:[a-z]{3,}ed|did|made|wrote|said|put|left|broke) ",
}


def cues() -> dict[str, pl.Expr]:
    """Each cue, from the columns `text`, `prose` and the three views."""
    rules = {name: rule for group in (*RULES.values(), CIRCUMSTANCES) for name, rule in group.items()}
    text, prose = pl.col("text"), pl.col("prose")
    fired = {name: pl.col(view).str.contains(pattern(rule)) for name, (view, rule) in rules.items()}
    return {
        **fired,
        **{name: text.str.contains(words) for name, words in _WORDING.items()},
        "capitals": prose.str.contains(
            r"(?:^|[ \n])(?:NOT?|STOP|STILL|WHY|НЕ|[A-ZА-Я]{2,} [A-ZА-Я]{2,} [A-ZА-Я]{2,})[ !.,]"
        ),
        "repeated_marks": prose.str.contains(r"[?？!！]{2}"),
    }


def joint_cues() -> dict[str, pl.Expr]:
    """Cues that mean more together than apart, from the columns of `cues()` and `reply_cues()`."""
    cue = pl.col
    approves = cue("opens_with_any_approval") | cue("looks_good") | cue("opens_with_praise")
    proposal = (cue("reply_proposes") | cue("reply_asks_leave")) & ~cue("reply_delivers")
    pleased = approves | cue("approves") | cue("praises")
    faulty = pl.any_horizontal("finds_fault", "still_so", "still_fails", "falls_short", "pastes_a_failure")
    return {
        "only_approves": pleased & ~faulty,
        "approves_and_faults": pleased & faulty,
        "finds_no_fault": ~pl.any_horizontal(*RULES["correction"], *RULES["complaint"], "pastes_a_failure"),
        "approves_a_result": approves & cue("reply_delivers") & ~cue("permits"),
        "approves_a_proposal": approves & proposal,
        "answers_no": cue("opens_with_no") & cue("reply_asks") & ~cue("finds_fault"),
        "faults_a_result": cue("finds_fault") & cue("reply_delivers"),
        "pastes_as_asked": cue("reply_asks_for_output") & (cue("only_pastes") | cue("pastes_a_failure")),
        "praises_a_result": cue("opens_with_praise") & ~cue("praises_the_idea") & ~proposal,
        "faults_with_emphasis": cue("finds_fault") & (cue("capitals") | cue("repeated_marks")),
    }
