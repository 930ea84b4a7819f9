"""A session's task category, from what is known before the model acts.

The opening request decides. The kind of log and the tools offered only break ties in a message with few
keywords, since they may be part of the treatment.
"""

import polars as pl

# Raise it with any change of the keywords here or in task_kinds.toml, to classify stored sessions again.
VERSION = 2

_MAX_CHARACTERS = 1500
_MAX_MATCHES = 4

_CODE_MARKS = (
    r"```|`[^`\n]+`|\w\(\)|[a-z]_[a-z]+_[a-z]|Traceback|[a-z](?:Error|Exception)|(?:^|\s)--[a-z]"
    r"|\w\.(?:py|tsx?|jsx?|go|rs|java|kt|rb|php|cpp|cs|swift|sh|sql|ya?ml|toml|json|css|html|vue)(?-u:\b)"
    r"|(?:^|\s)[.~]?/[\w.-]+|github\.com"
)
_CODING_WORDS = (
    r"code|codebase|coding|bugs?|debug\w*|tests?|function|method|variable|script|compil\w+|refactor\w*"
    r"|implement\w*|library|package|syntax|runtime|terminal|json|yaml|module|component"
    r"|repo|repository|commit|rebase|branch|pull request|pr|git|ci|lint\w*|api|endpoint|sql|regex|cli"
    r"|python|javascript|typescript|java|golang|rust|react|node|npm|pip|docker\w*|kubernetes"
    r"|bash|shell|css|html|linux"
    r"|frontend|backend|database|schema|migration|deploy\w*|dependenc\w+|stack trace|exception"
    r"|directory|server|parser|handler|crash\w*|config|cache|query|build|codigo|código|función|função|programa"
)
_CODING_OTHER = (
    "代码|代碼|函数|函數|脚本|接口|编译|測試|测试|报错|重构|数据库|部署|组件|前端|后端|实现|修复|模块|仓库"
    "|コード|関数|実装|バグ|テスト|エラー|リファクタ|код|функци|скрипт|тест|баг|репозитор|ошибк"
)
_WORK_WORDS = (
    r"e-?mails?|reports?|draft|summar\w+|spreadsheet|excel|slides?|deck|presentation|meetings?|agenda|minutes"
    r"|schedule|calendar|invoices?|budget|forecast|revenue|sales|quarter\w*|customers?|clients?"
    r"|vendors?|suppliers?|manager|colleagues?|press release|resume"
    r"|contract|proposal|memo|newsletter|marketing|campaign|policy|translate|proofread|research|analy[sz]e"
    r"|reservation|booking|book a|refund|flights?|itinerary|expenses?|stakeholders?|team|announcement"
    r"|informe|correo|reunión|factura|resumen|presupuesto|contrato|relatório|reunião|planilha|resumo|orçamento"
)
_WORK_OTHER = (
    "报告|報告|邮件|郵件|会议|會議|总结|表格|合同|预算|客户|销售|翻译|周报|方案|发票|季度|起草|幻灯片"
    "|メール|会議|資料|議事録|要約|請求書|翻訳|отч[её]т|письм|встреч|презентаци|договор|таблиц|клиент"
)
_CODING_AGENTS = (
    "claude-code", "cline", "codex", "copilot-chat", "copilot-cli", "gemini-cli", "mini-swe-agent",
    "opencode", "pi", "qwen-code",
)  # fmt: skip
_SHELL_TOOL = r'(?i)"[^"]*(?:bash|shell|terminal|exec_command|apply_patch)[^"]*"'


def categorise(openings: pl.DataFrame) -> pl.Series:
    """One category per row of `text` (the opening request), `source_format` and `tools` (JSON text)."""
    for_coding = pl.col("source_format").is_in(_CODING_AGENTS) | pl.col("tools").str.contains(_SHELL_TOOL)
    text = pl.col("text").str.head(_MAX_CHARACTERS)
    marks = text.str.count_matches(_CODE_MARKS).fill_null(0).clip(0, _MAX_MATCHES)
    coding = marks + _keyword_count(text, _CODING_WORDS, _CODING_OTHER) + 1.5 * for_coding.fill_null(False)
    work = _keyword_count(text, _WORK_WORDS, _WORK_OTHER)
    category = (
        pl.when((coding > 0) & (coding >= work))
        .then(pl.lit("coding"))
        .when(work > 0)
        .then(pl.lit("work"))
        .when(text.is_not_null())
        .then(pl.lit("chat"))
    )
    return openings.select(task_category=category).to_series()


def _keyword_count(text: pl.Expr, words: str, unspaced: str) -> pl.Expr:
    # An ASCII word boundary also stands between Latin and Chinese letters, and keeps the search fast.
    pattern = rf"(?-u:\b)(?:{words})(?-u:\b)|{unspaced}"
    return text.str.to_lowercase().str.count_matches(pattern).fill_null(0).clip(0, _MAX_MATCHES)
