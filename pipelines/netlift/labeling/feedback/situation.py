"""What the agent just did. Words that judge a result after a change only discuss one after a plan."""

import polars as pl

# Patterns on the text of the agent's reply.
_REPLY = {
    "reply_delivers": (
        r"(?i)(?-u:\b)(?:i've|i have|fixed|added|updated|implemented|created|changed|removed|done|is now"
        r"|are now|should now|now [a-z]+s|pushed|committed|pass(?:es|ed|ing)?|completed?|he [a-z]+do|listo"
        r"|ahora|agora|pronto|corrigi|atualizei|adicionei)(?-u:\b)"
        r"|✅|已|完成|现在|現在|修复了|ました|исправ|добави|обнови|готово|теперь"
    ),
    "reply_proposes": (
        r"(?i)(?-u:\b)(?:plan|propos|suggest|recommend|option|approach|we could|i would|i'd|propon|sugier"
        r"|recomiend|opci|sugiro|recomend|opç)"
        r"|方案|建议|建議|计划|提案|方針|計画|план|предлага|вариант|рекоменд"
    ),
    "reply_asks_leave": (
        r"(?i)shall i|should i|want me to|like me to|proceed|go ahead|sound good|look (?:right|good)|approve"
        r"|要我|是否(?:需要|要|继续|开始)|しますか|ましょうか|よろしい"
        r"|quieres que|procedo|quer que|posso |хотите|приступ"
    ),
    "reply_asks": r"[?？][^.。\n]{0,3}\s*$",
    "reply_asks_for_output": (
        r"(?i)(?:paste|share|send|show|provide|tell)[^.\n]{0,30}(?:output|logs?|error|result|console|trace)"
        r"|发给我|贴出|贴一下|貼って|共有して|пришли|покажи|pega|comparte|envía|cole |envie|compartilh"
    ),
}


def reply_cues() -> dict[str, pl.Expr]:
    """What the reply says, from the column `context`."""
    return {name: pl.col("context").str.contains(words) for name, words in _REPLY.items()}


def situations() -> dict[str, pl.Expr]:
    """From `action` and the columns of `reply_cues()`. Without tools in the log, the reply's words decide."""
    cue, action = pl.col, pl.col("action")
    changed = (action == "edit") | ((action == "") & cue("reply_delivers"))
    return {
        "changed_code": changed,
        "only_talked": (action == "reply") | ((action == "") & ~changed & (cue("context") != "")),
        "proposed_a_plan": (action == "plan")
        | (~changed & (cue("reply_proposes") | cue("reply_asks_leave"))),
        "asked_a_question": ~changed & cue("reply_asks"),
        "asked_for_output": cue("reply_asks_for_output"),
    }
