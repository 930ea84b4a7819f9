"""Truncates and tokenises a message, and masks what was pasted or quoted."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

# Feedback comes at the start or the end of a message. Looking no further bounds the time.
HEAD, TAIL = 700, 300
# Marks for a pasted block, and for a name, a path or a quotation within a sentence.
PASTE, QUOTE = "¶", "§"
CJK = r"\u3040-\u30ff\u3400-\u9fff"

_BLOCKS = (
    r'(?s)```.*?(?:```|$)|""".*?(?:"""|$)|<(?:system|ide|local-command|task)[-_][a-z_-]+>.*?(?:</[a-z_-]+>|$)'
)
_OUTPUT_LINE = "|".join(
    (
        r"[>$+❯➜✓✔×✗✘⎯│├└┌╭╰─━⏺⎿{}]|//|--- |===|@@|\[?[0-9]{1,4}[-/:][0-9]{2}[-/:][0-9]{2}|[0-9]+ ?\|",
        r'at [^ \n]+ ?\(|at [^ \n]+:[0-9]|File "|Traceback |"[^"\n]+": |[^ \n]+ @ [^ \n]+$|PS [A-Z]:',
        r"(?:FAIL|FAILED|PASS|ERROR|WARN|WARNING|INFO|DEBUG|Uncaught|Caused by)[ :!\]]",
        r"npm (?:ERR|error|warn)|(?:zsh|bash|sh|fatal|panic): ",
        r"\[(?i:error|warn|warning|info|debug|vite|plugin)[\]:]|[^ \n]+@[^ \n]+[: ][^\n]*[$%#] ",
        r"[!-~]+\.[a-z]{1,6}(?::[0-9]+:[0-9]|\([0-9]+,)|(?:import|export|const|def|func) [^\n]*[=({;\"']",
        r"[ -~]*(?:[{}]|\);)$",
    )
)
_OUTPUT = (
    rf"(?m)^[ \t]*(?:{_OUTPUT_LINE})[^\n]*"
    r"|(?:Uncaught |[A-Za-z.]+(?:Error|Exception):|Error: |error(?: TS[0-9]+|\[E[0-9]+\]):|\{\")[ -~]*"
)
_QUOTED = (
    r'`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|«[^»\n]*»|\[Image[^\]\n]*\]|<[A-Z_]+>[!-~]*|https?://[!-~]+'
    r"|[@#~.]*[A-Za-z0-9_.:-]*(?:[/\\][A-Za-z0-9_.@-]+){2,}|[@#A-Za-z0-9_/:-]+(?:\.[a-z]{1,4}(?-u:\b)|_[A-Za-z0-9_]+)+"
)
_TOKEN = rf"[{CJK}]+|[\p{{L}}\p{{M}}0-9--{CJK}]+|[.,?!¿{PASTE}{QUOTE}\p{{So}}]"
_PUNCTUATION = {
    **dict.fromkeys(("\n", "。", ";"), " . "),
    **dict.fromkeys(("...", "..", "、", ":", " - ", "—", "(", ")"), " , "),
    **dict.fromkeys(("'", "’", "\ufe0f"), ""),
    **dict.fromkeys((":(", ":-(", " :/", ":|"), " 😞 "),
    **dict.fromkeys((":)", ":-)"), " 🙂 "),
}
# Traditional and Japanese forms of the characters that cues use, each before its simplified form.
_VARIANTS = (
    "這这個个還还沒没對对錯错誤误問问題题為为麼么樣样們们說说請请幫帮現现顯显無无辦办壞坏敗败報报運运過过"
    "確确認认變变應应該该會会點点擊击開开關关閉闭嗎吗樣样剛刚來来讓让給给刪删掉掉復复歸归換换動动將将實实"
    "際际並并於于與与裡里裏里後后時时間间見见發发覺觉頁页錄录載载輸输選选擇择試试測测檢检驗验證证繼继續续"
    "執执讚赞厲厉謝谢難难醜丑亂乱煩烦爛烂夠够滿满歡欢舊旧從从東东氣气異异潰溃決决準准計计劃划畫画議议體体"
    "夢梦條条據据數数邏逻輯辑寫写讀读聽听記记遺遗經经總总處处線线態态響响號号長长寬宽當当雖虽卻却別别幹干"
    "罷罢銷销滾滚順顺優优簡简單单雜杂親亲傳传統统結结構构編编譯译啟启連连蓋盖齊齐樂乐馬马邊边遠远語语誰谁"
)
_SPELLINGS = {**_PUNCTUATION, **dict(zip(_VARIANTS[::2], _VARIANTS[1::2], strict=True))}


def bounded(text: str) -> str:
    """The head and tail of a message, as valid Unicode."""
    if len(text) > HEAD + TAIL:
        fence = "```\n" if text.count("```", HEAD, -TAIL) % 2 else ""
        text = f"{text[:HEAD]}\n{fence}{text[-TAIL:]}"
    return valid(text)


def valid(text: str) -> str:
    """Without the lone surrogates that JSON allows and Polars refuses."""
    return text if text.isascii() else text.encode(errors="ignore").decode()


def distinct(texts: pl.Series) -> tuple[pl.Series, NDArray[np.uint32]]:
    """The distinct texts, and each text's place among them. People say the same few things often."""
    rows = texts.to_frame("text").with_row_index()
    first = rows.select(pl.col("index").first().over("text")).to_series()
    is_first = first == rows["index"]
    return texts.filter(is_first), (is_first.cum_sum().gather(first) - 1).to_numpy()


def own_words(text: pl.Expr) -> pl.Expr:
    """The text with a mark in place of each pasted block, log line, path and quotation."""
    return (
        text.str.replace_all("\r", "", literal=True)
        .str.replace_all(_BLOCKS, f"\n{PASTE}\n")
        .str.replace_all(_OUTPUT, f" {PASTE}")
        .str.replace_all(_QUOTED, f" {QUOTE} ")
    )


def tokens(text: pl.Expr) -> pl.Expr:
    """Lower-case words without accents, each with a space of its own on both sides."""
    # Normalising is slow, and leaves ASCII as it is.
    accented = pl.when(text.str.len_bytes() > text.str.len_chars()).then(text)
    plain = (
        accented.str.normalize("NFKD")
        .str.replace_all(r"[\u0300-\u036f]", "")
        .str.normalize("NFC")
        .fill_null(text)
        .str.to_lowercase()
        .str.replace_all(r"([0-9])\.([0-9])", "$1$2")
        .str.replace_many(_SPELLINGS, leftmost=True)
    )
    return pl.concat_str(pl.lit(" "), plain.str.extract_all(_TOKEN).list.join("  "), pl.lit(" "))
