"""The default classifier, on messages that are in none of its examples."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netlift.labeling.classifier import LABELS, Exchange
from netlift.labeling.feedback import load, measured_accuracy
from netlift.labeling.feedback.__main__ import by_owner
from netlift.labeling.feedback.accuracy import mean_f1, score
from netlift.labeling.feedback.concepts import LEXICON, entries, symbol
from netlift.labeling.feedback.features import read
from netlift.labeling.feedback.fitting import fit
from netlift.labeling.feedback.language import COVERED
from netlift.labeling.feedback.messages import read_rows, truth, written_examples
from netlift.labeling.feedback.ngrams import ngrams
from netlift.labeling.feedback.preprocessing import HEAD, TAIL
from netlift.labeling.feedback.refitting import cross_validated
from tests.conftest import ROOT

DONE = "I've updated the parser, and the tests pass."
OFFER = "Would you like me to add a changelog entry too?"
PLAN = "I propose to split the module in two. Shall I go ahead?"
ASKS_FOR_LOGS = "Please run it once more and paste the output."

CASES = {
    "declining an offer": ("No thanks", OFFER, ""),
    "the user's own step": ("done", "Add the key to your .env file and tell me when you have.", ""),
    "a log that says wrong": ("```\n12:00:01 INFO wrong password for guest\n```", ASKS_FOR_LOGS, ""),
    "permitting a plan": ("looks good, implement it", PLAN, ""),
    "moving on": ("ok, now the exporter", DONE, ""),
    "thanks alone": ("thank you", DONE, ""),
    "a condition": ("if the import fails, log it and carry on", DONE, ""),
    "an aim": ("make sure that it works on Windows", DONE, ""),
    "a question": ("does it work with empty files?", DONE, ""),
    "a condition that ends its clause": ("保存に失敗した場合は通知を出してください", "", ""),
    "going on": ("continue", DONE, ""),
    "trying again": ("try again", DONE, ""),
    "going ahead": ("go ahead", PLAN, ""),
    "a clean-up": ("now delete the duplicated helpers in the old importer", DONE, ""),
    "an order about a fault": ("add a check for broken thumbnails", DONE, ""),
    "a developer's term": ("how hard would it be to tune garbage collection?", DONE, ""),
    "an older fault": ("unrelated, but open a ticket for the legacy sync bug", DONE, ""),
    "the user's own slip": ("oops, I'm so dumb, I never restarted it", DONE, ""),
    "no need": ("No need, thanks.", OFFER, ""),
    "a reviewer's finding": ("2. Medium: readRows leaks the handle on the error path", DONE, "correction"),
    "it works": ("the importer works now", DONE, "confirmation"),
    "negated success": ("the importer doesn't work", DONE, "correction"),
    "negated praise": ("that's not quite right", DONE, "correction"),
    "negated failure": ("it doesn't crash anymore", DONE, "confirmation"),
    "mixed": ("The import works, but the export is broken", DONE, "confirmation correction"),
    "both": ("Great, that fixed it. Now the header is missing", DONE, "confirmation praise correction"),
    "praise of a result": ("perfect, push it", DONE, "confirmation praise"),
    "praise of a plan": ("Excellent idea, go ahead", PLAN, "praise"),
    "sarcasm": ("Great, now nothing works", DONE, "complaint correction"),
    "calm": ("the date test still fails", DONE, "correction"),
    "exasperated": ("how many times do I have to say it, no tabs", DONE, "complaint correction"),
    "a pasted error": ('Traceback:\n  File "a.py", line 2\nKeyError: 3', DONE, "correction"),
    "a change of mind": ("never mind, I don't need the flag after all", DONE, "change_of_mind"),
    "Chinese": ("导入可以了，但是导出还是报错", "已修改。", "confirmation correction"),
    "Japanese": ("インポートがまだ動きません", "修正しました。", "correction"),
    "Spanish without accents": ("quedo perfecto el importador", "Listo.", "confirmation praise"),
    "Portuguese": ("que porcaria, o importador quebrou de novo", "Pronto.", "complaint correction"),
    "Russian": ("импорт теперь работает", "Готово.", "confirmation"),
}  # fmt: skip

LANGUAGES = {
    "still nothing": "en", "还不行": "zh", "直った": "ja", "sigue fallando": "es", "deu certo": "pt",
    "не то": "ru", "这个 useEffect hook 的 deps 不对": "zh", "el build de docker no funciona": "es",
    "Das funktioniert leider immer noch nicht": "de", "ça ne marche toujours pas": "fr",
    "non funziona ancora, perché?": "it", "아직도 안 돼요": "ko", "це досі не працює, їх немає": "uk",
}  # fmt: skip


def names(result):
    return " ".join(label.label for label in result.labels)


@pytest.fixture(scope="module")
def results():
    exchanges = [Exchange(text, context) for text, context, _ in CASES.values()]
    return dict(zip(CASES, load().classify(exchanges), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_a_message_gets_the_labels_of_the_guide(results, case):
    assert names(results[case]) == CASES[case][2]


def test_the_same_words_weigh_by_what_the_agent_just_did():
    error, approval = "Error: connection reset by peer\nexit status 1", "looks good"
    exchanges = [
        *(Exchange(error, "Ready.", action="edit"), Exchange(error, ASKS_FOR_LOGS, action="reply")),
        *(Exchange(approval, "Ready.", action="edit"), Exchange(approval, "Ready.", action="plan")),
    ]
    chances = load().probabilities(exchanges)
    assert chances[0, LABELS.index("correction")] > chances[1, LABELS.index("correction")]
    assert chances[2, LABELS.index("confirmation")] > chances[3, LABELS.index("confirmation")]


def test_a_refit_from_an_earlier_release_stays_in_use(workspace, caplog):
    # That release's file: a row of weights for each hashed feature that it used. Here, one word confirms.
    rows = ngrams(pl.Series([" shipshape "]), "words", "word", range(1, 2)).indices
    rows = np.setdiff1d(rows, ngrams(pl.Series([" other "]), "words", "word", range(1, 2)).indices)
    workspace.create()
    np.savez(
        workspace.root / "classifier.npz", rows=rows, linear=[[20.0, 0, 0, 0, 0]], bias=np.full(5, -5.0),
        thresholds=np.full(5, 0.4), base="default-516a54183301",
    )  # fmt: skip
    found = load(workspace).classify([Exchange(text, DONE) for text in ("that is shipshape", "it works now")])
    assert list(map(names, found)) == ["confirmation", ""]
    assert "--refit" in caplog.text


def test_a_language_that_is_not_covered_is_unread_and_not_neutral():
    found = load().classify([Exchange(text) for text in LANGUAGES])
    assert [result.language for result in found] == list(LANGUAGES.values())
    assert [result.covered for result in found] == [code in COVERED for code in LANGUAGES.values()]
    assert not any(result.labels for result in found if not result.covered)


def test_no_written_example_is_unread_even_without_its_context():
    examples = written_examples()
    found = load().classify([Exchange(example.exchange.text) for example in examples])
    assert [e.exchange.text for e, result in zip(examples, found, strict=True) if not result.covered] == []


def test_no_two_concepts_share_a_symbol():
    concepts = {name for path in LEXICON.glob("*.txt") for _, found in entries(path.stem) for name in found}
    assert len(set(map(symbol, concepts))) == len(concepts)


@settings(max_examples=3)
@given(st.lists(st.text(st.characters(exclude_categories=())), min_size=20, max_size=40))
def test_any_text_is_labelled_and_changes_no_other_classification(results, texts):
    text, context, _ = CASES["mixed"]
    found = load().classify([*(Exchange(odd, odd, odd) for odd in texts), Exchange(text, context)])
    assert len(found) == len(texts) + 1
    assert found[-1] == results["mixed"]


@pytest.mark.parametrize("filler", ["a", "not ", "`", "不", "x/y.", "\n"])
def test_the_work_on_a_huge_message_is_bounded_and_its_end_is_read(filler):
    huge = filler * 2_000_004
    exchange = Exchange(f"{huge}\n```\n```\nthe export is still broken", huge, huge)
    lengths = [len(text) for text in read([exchange]).select("text", "context", "previous").row(0)]
    assert max(lengths) < HEAD + TAIL + 10
    assert filler == "`" or "correction" in names(load().classify([exchange])[0])


@pytest.mark.long
def test_fitting_on_some_sources_labels_the_others_well(shared):
    real = by_owner(read_rows((shared / "feedback/messages.jsonl").read_bytes().splitlines(), "shared"))
    written = written_examples()
    scores = score(truth(real), cross_validated(real, lambda seen: fit(seen, written)))[:4]
    assert mean_f1(scores) >= 0.7
    assert scores[3].f1 >= 0.7


def test_the_docs_give_the_accuracy_that_the_report_does():
    found = measured_accuracy()[LABELS.index("correction")]
    figures = f"{found.precision:.2f} / {found.recall:.2f} / {found.f1:.2f} ({found.support})"
    assert figures in (ROOT / "docs/classifier.md").read_text(encoding="utf-8")
