import polars as pl

from netlift.labeling.task_kind import task_kinds

PLAN = "Implement the following plan:\n\n# "
CASES = {
    "The export crashes when the list is empty": "bug_fix",
    "why is the nightly job failing?": "bug_fix",
    "Could you add a dark theme to the settings page": "feature",
    "Extract the retry loop into its own function": "refactor",
    "add a regression test for the crash in the exporter": "test",
    "Update the README for the new flags": "docs",
    "please review my last two commits": "review",
    "How does the scheduler pick a worker?": "question",
    "Come up with a plan for sharding. Don't write code yet": "planning",
    "rebase on main and push": "ops",
    "good morning": "other",
    "/review-pr 12": "review",
    "/team:create-plan add a billing page": "planning",
    "/go fix the login redirect": "bug_fix",
    f"{PLAN}Fix: totals are counted twice\n\n## Tests\nAdd tests, then review.": "bug_fix",
    f"{PLAN}Saved searches\n\n## What does it do?\nUsers keep a query.": "feature",
    "登录页面报错了，帮我修复": "bug_fix",
    "このモジュールをリファクタリングして": "refactor",
    "Añade pruebas para el importador": "test",
    "добавь экспорт в CSV": "feature",
    "": "other",
    None: None,
}


def test_the_kind_is_what_the_request_asks_for_and_not_what_it_mentions():
    assert dict(zip(CASES, task_kinds(pl.Series(list(CASES))), strict=True)) == CASES
