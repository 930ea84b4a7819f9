"""The kind of task that a session's opening request asks for.

Each cue that matches gives points to a kind, and the kind with the most wins. What the request tells the
agent to do counts for more than what it mentions: "add a test for the crash" asks for a test.
"""

from typing import Literal, NamedTuple

import polars as pl

# On a tie, the earlier kind wins.
KINDS = ("other", "review", "planning", "docs", "test", "ops", "bug_fix", "refactor", "feature", "question")

_MAX_CHARACTERS, _LEAD_CHARACTERS = 800, 220
# A request with fewer points than this for every kind is `other`.
_LEAST_POINTS = 0.5

_PLAN = r"^(?:please )?implement (?:the following|this) plan:?\s*|^#+ "
_PLAN_WORDS = r"^[#\s]*(?:(?:implementation )?plan(?: to|:| -| —)\s*)?(?:[a-z]+-\d+:? )?"
_COMMAND = r"^[/$]([a-z][\w:-]*)(?:\s|$)|^use the (\S+) skill"
# Names that would be taken for words: code, links and paths. A file's own name stays.
_NAMES = r"(?s)```.*?(?:```|$)|https?://\S*?(/pull/|/issues/)\S*|https?://\S+|[\w@.~-]*/[\w@./~-]*/"
# Words that can stand before the verb of an order.
_COURTESY = (
    r"(?:(?:ok(?:ay)?|hi|hey|so|now|also|just|then|and|first|please|pls|quickly|maybe|let'?s|let us|help me"
    r"|(?:can|could|would|will|should|shall) (?:you|we|u)|i(?: would|'d| want| need)(?: like)?(?: you| us)? to"
    r"|(?:i think )?(?:we|you) (?:should|need to|have to|want to|can|must)|your (?:task|job) is to|try to"
    r"|go ahead and|por favor|puedes|podr[ií]as|pode|quiero|quero|necesito|preciso)[ ,]+)*"
)


class _Cue(NamedTuple):
    kind: str
    # command: a slash command's name. order: the start of the first sentence, after any courtesy.
    # sentence: the start of any sentence. lead: the first sentence, or a plan's title. text: anywhere.
    place: Literal["command", "order", "sentence", "lead", "text"]
    points: float
    # Whole words, then words of scripts in which a word's start and end are not marked or are inflected.
    words: str
    unspaced: str = ""


_NEAR = r"(?:\S+ ){0,4}?"
_DOCS = (
    r"docs?|documentation|readme|change ?log|release ?notes|docstrings?|jsdoc|javadoc|godoc|(?:doc|code) comments"
    r"|(?:claude|agents|contributing)\.md|guide|tutorial|faq|wiki|blog post|documentaci[oó]n|documenta[cç][aã]o"
)
_TESTS = r"tests?|specs|test ?cases?|coverage|e2es?|benchmarks?|pruebas?|testes?"
_WRITE = (
    r"add|write|create|generate|update|improve|extend|expand|increase|draft|rewrite|revise|make|need|implement"
    r"|a[nñ]ade|agrega|escribe|actualiza|crea|adicion[ae]|escrev[ae]|atualiz[ae]|cri[ae]"
)
_FIX = r"fix|debug|repair|troubleshoot|diagnose|hotfix|arregla\w*|corrige|corrigir|corrija|conserta|soluciona"
_FAULT = (
    r"bugs?|fail(?:s|ed|ing|ures?)?|broken?|breaks|breaking|crash\w*|panics?|hangs?|regression|flaky|leaks?"
    r"|(?:not|n't|no longer|stopped) (?:\w+ )?work\w*|(?:isn|doesn|don|won|didn|aren)'?t (?:\w+ )?(?:work|load|show|run|start)\w*"
    r"|wrong|incorrect\w*|traceback|\w+(?:error|exception)|throws|stuck|deadlock|race condition|times? out"
    r"|(?:get|getting|got|see|seeing|this|following|an?|these|shows?|showing|lint|type|build|of) (?:\w+ )?errors?"
    r"|falla|fallo|no funciona|n[aã]o funciona|erro|falha|quebr\w+"
)
_RESTRUCTURE = (
    r"refactor\w*|simplify|clean ?up|tidy|rename|extract|consolidate|unify|dedup\w*|restructure|reorgani[sz]e"
    r"|split|inline|decouple|modulari[sz]e|de-?slop|refator\w+|simplifi\w+|renombra|renomei[ae]"
)
_BUILD = (
    r"add|implement\w*|create|build|support|introduce|make|enable|allow|show|display|integrate|extend|expose"
    r"|write|develop|a[nñ]ade|a[nñ]adir|agrega\w*|crea|crear|adicion\w+|cri[ae]|criar|haz|fa[cç]a"
)
_OPERATE = (
    r"commit|push|pull|merge|rebase|cherry-pick|squash|deploy|release|publish|ship|bump|upgrade|install|tag"
    r"|set ?up|configure|provision|restart|roll ?back|checkout|check out|stash|despliega|instala\w*"
)
_ASKS = (
    r"what|what's|whats|how|where|when (?:is|are|do|does)|which|who|why|is|are|does|do (?:we|you|i)|did|has|can i"
    r"|should i|explain|tell me|describe|summari[sz]e|walk me|show me|understand|question|q|i wonder"
    r"|qu[eé]|c[oó]mo|por ?qu[eé]|cu[aá]l|d[oó]nde|explica\w*|explique|o que|qual|onde"
)

# fmt: off
_CUES = (
    _Cue("review", "command", 9, r"review\w*|audit|verify|critique|pr-comments"),
    _Cue("review", "order", 4, r"(?:code[ -]|re-?)?review|audit|critique|proofread|double[ -]check|revisa|revise"),
    _Cue("review", "lead", 3, r"review(?:ing)?|audit|second opinion", "审查|审核|评审|審査|レビュー|ревью"),
    _Cue("review", "sentence", 1.5, r"review|audit"),
    _Cue("review", "lead", 4.5,
         r"(?:pr|review|reviewer'?s?|bugbot|copilot|coderabbit|open) (?:comments?|feedback)"
         rf"|(?:address|respond to|resolve) {_NEAR}(?:comments?|feedback)|(?:comments?|feedback) (?:on|in|from) {_NEAR}pr"),
    _Cue("review", "lead", 1.5,
         rf"(?:look at|check|inspect|go over|go through) {_NEAR}(?:changes|diff|pr|pull|commits?|branch)|feedback"),
    _Cue("review", "order", 1, r"check|verify|validate|inspect|evaluate|assess", "检查|проверь"),

    _Cue("planning", "command", 8, r"plan\w*|brainstorm\w*|design|research|spec\w*|prd|outline|architect\w*"),
    _Cue("planning", "order", 4.5, r"plan|brainstorm|design|research|propose|discuss|think|scope|architect|planifica|planeje"),
    _Cue("planning", "text", 4.5,
         r"(?:create|make|write|draft|need|want|propose|give me|come up with|put together|prepare) (?:an? |the )?(?:\w+ ){0,2}"
         r"(?:plan|proposal|roadmap|design doc\w*|spec|prd|rfc|strategy)|brainstorm\w*|let'?s (?:discuss|plan|think|talk)",
         "(?:制定|设计|给出|写|做).{0,12}(?:方案|计划)|规划|計画を|設計|спланируй|(?:составь|предложи) план"),
    _Cue("planning", "text", 2.5,
         r"(?:do not|don'?t|before|without) (?:\w+ ){0,2}(?:implement|cod|writ|chang)\w*|trade-?offs|pros and cons|feasib\w+"
         r"|how (?:should|would|could) (?:we|i|you)|best (?:way|approach)|what (?:are (?:the|our|my) )?options"),

    _Cue("docs", "command", 9, r"docs?|document\w*|changelog|readme|release-notes|describe|init"),
    _Cue("docs", "order", 5, r"document|documenta|documente"),
    _Cue("docs", "lead", 4, rf"(?:{_WRITE}|fix|reword|word|translate) {_NEAR}(?:{_DOCS})",
         "(?:写|更新|补充|完善|添加|生成).{0,15}(?:文档|注释|readme)|(?:ドキュメント|readme).{0,12}(?:更新|書|作成|追)|документаци"),
    _Cue("docs", "lead", 2, rf"{_DOCS}|typos?|pr description", "文档|ドキュメント"),
    _Cue("docs", "text", 0.7, _DOCS),

    _Cue("test", "command", 8.5, r"tests?|tdd|e2e|coverage|qa"),
    _Cue("test", "order", 4, r"test|cover|qa|smoke[ -]test"),
    _Cue("test", "lead", 5, rf"(?:{_WRITE}|perform|backfill) (?:[\w-]+ ){{0,3}}(?:{_TESTS})",
         "(?:写|添加|补充|增加|补).{0,15}(?:测试|单测)|テスト.{0,8}(?:書|追加|作成)|(?:напиши|добавь) (?:\\S+ )?\\S*тест"),
    _Cue("test", "text", 1.5, rf"(?:add|write|include|missing|lacks?) (?:[\w-]+ ){{0,3}}(?:{_TESTS})|test coverage"),
    _Cue("test", "lead", 1, rf"{_TESTS}|testing"),
    _Cue("test", "order", 2, rf"(?:re-?)?run {_NEAR}(?:tests?|pytest|suite)"),

    _Cue("ops", "command", 8.5, r"commit|push|pr|merge|rebase|deploy|release|ship|publish|setup|install|bump"),
    _Cue("ops", "order", 4, rf"{_OPERATE}|(?:open|create|make|raise|cut|do|prepare) (?:an? |the )?(?:new |draft )?(?:pr|pull request|release|branch|commit)"),
    _Cue("ops", "order", 1.5, r"run|start|launch|sync|apply"),
    _Cue("ops", "lead", 5,
         r"merge conflicts?|(?:resolve|fix) (?:the |some )?conflicts?|rebas(?:e|ing)|(?:update|upgrade|bump) "
         rf"{_NEAR}(?:dependenc\w+|deps|packages|version|v?\d+\.\d+\S*)",
         "部署|发布|提交代码|合并|升级|安装|デプロイ|リリース|コミット|задеплой|разверни|закоммить"),
    _Cue("ops", "lead", 2,
         r"deploy\w*|release|ci|cd|github actions?|pipeline|docker\w*|kubernetes|k8s|helm|terraform|nginx|gitignore"
         r"|codeowners|makefile|commits?|cron|dns|certificates?"),

    _Cue("bug_fix", "command", 8.7, r"fix\w*|debug\w*|bugs?|bugfix|hotfix|troubleshoot"),
    _Cue("bug_fix", "order", 4.2, rf"{_FIX}|bug|investigate|resolve", "исправь|почини"),
    _Cue("bug_fix", "sentence", 1.2, rf"{_FIX}|investigate"),
    _Cue("bug_fix", "lead", 3, rf"{_FAULT}|{_FIX}",
         "修复|报错|错误|失败|崩溃|不工作|无法|不能|异常|修正|バグ|エラー|動かない|落ち|直して|ошибк|баг|не работает|падает"),
    _Cue("bug_fix", "text", 1.5, rf"{_FAULT}|root cause|severity|error:"),
    _Cue("bug_fix", "text", 1,
         r"errors?|problems?|issues?|warnings?|slow\w*|missing|unexpected\w*|expected|instead of|anymore|however"
         r"|(?:is|does|do|are|did|ca|wo)n'?t|(?:is|does|do|are) not|cannot|never|silently|still"),

    _Cue("refactor", "command", 8.5, r"refactor\w*|simplif\w+|clean\w*|tidy|deslop"),
    _Cue("refactor", "order", 4, _RESTRUCTURE),
    _Cue("refactor", "order", 2.5, r"remove|delete|drop|replace|move|migrate|convert|rewrite|port|optimi[sz]e|get rid of"),
    _Cue("refactor", "lead", 2, _RESTRUCTURE, "重构|重命名|简化|拆分|清理|リファクタ|整理|рефактор|переименуй|упрости"),
    _Cue("refactor", "text", 1.5, r"refactor\w*|duplicat\w+|redundant|unused|dead code|readab\w+|same behaviou?r"),

    _Cue("feature", "command", 8.2, r"implement\w*|feat\w*|build|execute|work|develop|add"),
    _Cue("feature", "order", 3.2, _BUILD, "добавь|реализуй|создай|сделай"),
    _Cue("feature", "order", 1.5, r"change|update|improve|use|set|print|let|give|put|adjust|modify|switch|ensure|handle|hide"),
    _Cue("feature", "sentence", 1.2, _BUILD),
    _Cue("feature", "lead", 1.5, r"add|implement\w*|features?|support for|new|ability|i(?: would|'d) like|i (?:want|need)",
         "添加|实现|增加|新增|支持|创建|开发|做一个|写一个|追加|実装|作って|作成"),
    _Cue("feature", "text", 0.6, r"add|implement\w*|features?|option|flag|should|be able to|i(?: would|'d) like|want"),

    _Cue("question", "command", 8, r"explain|ask|question|btw"),
    _Cue("question", "order", 2.8, _ASKS, "¿|как |что |почему|зачем|где |объясни"),
    _Cue("question", "sentence", 0.8, _ASKS),
    _Cue("question", "lead", 2, r"explain|understand|tell me|difference between|(?:check|see) (?:if|how|when|what|whether)",
         "什么|怎么|如何|为什么|是否|吗|解释|介绍|とは|ですか|教えて|説明して"),
    _Cue("question", "text", 0.6, "", r"[?？]\s*$"),
)
# fmt: on
# A plan is there to be carried out, whatever its headings ask or review.
_NOT_OF_A_PLAN = ("question", "review", "planning")


def task_kinds(requests: pl.Series) -> pl.Series:
    """One of KINDS for each opening request, or NULL where there is none."""
    text = pl.col("text")
    views = (
        requests.str.head(_MAX_CHARACTERS)
        .str.to_lowercase()
        .str.strip_chars()
        .str.replace_all("’", "'", literal=True)
        .to_frame("text")
        .lazy()
        .with_columns(
            is_plan=text.str.contains(_PLAN),
            command=pl.coalesce(text.str.extract(_COMMAND, 1), text.str.extract(_COMMAND, 2), pl.lit("")),
            text=text.str.replace(f"(?:{_PLAN}){_PLAN_WORDS[1:]}|{_COMMAND}", "")
            .str.replace_all(_NAMES, " $1 ")
            .str.replace_all(r"[ \t*`_/]+", " ")
            .str.strip_chars(),
        )
        .with_columns(lead=text.str.extract(r"^(.*?)(?:[.?!] |[\n。]|$)").str.head(_LEAD_CHARACTERS))
        .collect()
    )
    points = views.select(**{kind: _points(kind) for kind in KINDS})
    best = points.select(pl.concat_list(KINDS).list.arg_max()).to_series()
    return pl.Series(KINDS).gather(best).zip_with(requests.is_not_null(), requests).rename("task_kind")


def _points(kind: str) -> pl.Expr:
    is_plan = pl.col("is_plan")
    if kind == "other":
        return pl.repeat(_LEAST_POINTS, pl.len())
    points = pl.sum_horizontal(cue.points * _matches(cue) for cue in _CUES if cue.kind == kind)
    if kind in _NOT_OF_A_PLAN:
        return points * ~is_plan
    return points + 2 * is_plan if kind == "feature" else points


def _matches(cue: _Cue) -> pl.Expr:
    # An ASCII word boundary keeps the search fast. An accented letter at a word's end needs none.
    words = cue.words and rf"(?-u:\b)(?:{cue.words})(?:(?-u:\b)|[ ,?])"
    pattern = "|".join(filter(None, (words, cue.unspaced)))
    if cue.place == "order":
        return pl.col("lead").str.contains(f"^{_COURTESY}(?:{pattern})")
    if cue.place == "sentence":
        return pl.col("text").str.contains(rf"(?:^|[.?!,:-] |\n){_COURTESY}(?:{pattern})")
    return pl.col(cue.place).str.contains(pattern)
