"""The language-model classifier's faults, against a mock endpoint on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from netlift.cli import app
from netlift.config.labeling import LanguageModel
from netlift.labeling.classifier import Exchange
from netlift.labeling.llm import EndpointError, FewShotClassifier
from tests.logs import built, perform, session, write_log


class Mock(BaseHTTPRequestHandler):
    """Calls every text with `zebra` praise. `server.faults` holds the next answers that go wrong."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        items = json.loads(request["messages"][-1]["content"])
        texts = [item["text"] for item in items.values()]
        self.server.seen.append(
            {
                "at": time.monotonic(),
                "texts": texts,
                "key": self.headers["Authorization"],
                "path": self.path,
                "temperature": request.get("temperature"),
            }
        )
        answer = json.dumps({n: ["praise"] * ("zebra" in item["text"]) for n, item in items.items()})
        fault = self.server.faults.pop(0) if self.server.faults else None
        status, headers, content = fault or (400 if "forbidden" in texts else 200, {}, answer)
        body = json.dumps({"choices": [{"message": {"content": content}}], "usage": {"total_tokens": 1000}})
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as mock:
        mock.seen, mock.faults, mock.url = [], [], f"http://127.0.0.1:{mock.server_port}/v1"
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


def classify(server, texts, **settings):
    classifier = FewShotClassifier(LanguageModel(url=server.url, model="m", concurrency=1, **settings))
    results = classifier.classify([Exchange(text) for text in texts])
    return [[label.label for label in v.labels] if v.covered else None for v in results]


def sent(server):
    return [text for request in server.seen for text in request["texts"]]


def configure(workspace, server, **settings):
    workspace.create()
    llm = {"url": server.url, "model": "m", "messages": "all", "concurrency": 1, "retries": 0, **settings}
    workspace.settings.write_text(json.dumps({"labeling": {"llm": llm}}))


def classifiers(workspace):
    query = """select split_part(classifier, '-', 1), count(*) from landed.labels
        inner join landed.events using (session_id, seq) where turn > 1 group by all order by 1"""
    return built(workspace, query)


def test_distinct_messages_go_in_batches_with_the_key(server, monkeypatch):
    monkeypatch.setenv("LABEL_KEY", "dummy")
    labels = classify(server, ["a", "zebra", "a", "b"], batch_size=2, api_key_variable="LABEL_KEY")
    assert labels == [[], ["praise"], [], []]
    assert [(r["texts"], r["key"]) for r in server.seen] == [
        (["a", "zebra"], "Bearer dummy"),
        (["b"], "Bearer dummy"),
    ]


def test_a_retry_waits_as_long_as_the_endpoint_asks(server):
    server.faults = [(429, {"Retry-After": "1"}, "")]
    assert classify(server, ["zebra"]) == [["praise"]]
    assert server.seen[1]["at"] - server.seen[0]["at"] >= 1


@pytest.mark.parametrize("content", ["I think so", '{"1": []}', '{"1": ["joy"], "2": []}', None])
def test_an_unusable_answer_is_asked_again_in_halves(server, content):
    server.faults = [(200, {}, content)]
    assert classify(server, ["a", "zebra"]) == [[], ["praise"]]


def test_one_refused_message_is_unread_but_many_are_a_fault(server):
    assert classify(server, ["zebra", "forbidden", "b"]) == [["praise"], None, []]
    server.faults = [(200, {}, "prose")] * 9
    with pytest.raises(EndpointError, match="structured output"):
        classify(server, ["a", "b", "c"])


def test_a_redirect_is_not_followed(server):
    server.faults = [(307, {"Location": f"{server.url}/elsewhere"}, "")]
    with pytest.raises(EndpointError, match="307"):
        classify(server, ["a"])
    assert len(server.seen) == 1


def test_only_redacted_text_is_sent_and_each_message_is_paid_for_once(server, workspace, tmp_path):
    configure(workspace, server)
    log = write_log(tmp_path / "a.jsonl", session("s", "Start", "zebra, mail ada@example.org"))
    perform(workspace, ["land", "label"], log)
    workspace.build_database.unlink()
    perform(workspace, ["land", "label"], log)
    assert sent(server) == ["zebra, mail [EMAIL]"]
    assert built(workspace, "select labels[1].label from landed.labels order by seq") == [
        (None,),
        ("praise",),
    ]


def test_a_spent_budget_leaves_all_history_to_the_default_until_the_labels_are_whole(
    server, workspace, tmp_path, caplog
):
    configure(workspace, server, batch_size=1, budget_tokens=3500)
    old = write_log(tmp_path / "a.jsonl", session("old", "Start", "zebra"))
    perform(workspace, ["land", "label"], old)
    assert classifiers(workspace) == [("llm", 1)]
    new = write_log(
        tmp_path / "b.jsonl", *(session(f"s{n}", "Start", f"step {n}", model="boreas") for n in range(5))
    )
    perform(workspace, ["land", "label"], new)
    assert classifiers(workspace) == [("default", 6)]
    assert "budget of 3,500 tokens is spent" in caplog.text
    perform(workspace, ["land", "label"], new)
    assert classifiers(workspace) == [("llm", 6)]
    assert len(sent(server)) == 6


def test_a_failing_endpoint_can_stop_the_run(server, workspace, tmp_path):
    configure(workspace, server, on_failure="stop")
    server.faults = [(503, {}, "")]
    with pytest.raises(EndpointError, match="503"):
        perform(workspace, ["land", "label"], write_log(tmp_path / "a.jsonl", session("s", "Start", "zebra")))


def test_of_doubtful_messages_a_language_that_the_default_cannot_read_is_one(server, workspace, tmp_path):
    configure(workspace, server, messages="doubtful")
    korean = "아직도 같은 오류가 나옵니다. 다시 확인해 주세요"
    records = session("a", "날짜 테스트를 고쳐 주세요", korean), session("b", "Start", "commit and push")
    perform(workspace, ["land", "label"], write_log(tmp_path / "a.jsonl", *records))
    assert sent(server) == [korean]
    assert built(workspace, "select bool_and(covered) from landed.labels") == [(True,)]


def test_the_command_scores_the_language_model_on_redacted_rows(server, workspace):
    configure(workspace, server)
    rows = '{"text": "zebra, mail ada@example.org", "labels": ["praise"]}\n{"text": "great", "labels": []}'
    words = ["label", "-", "--score", "--llm", "--home", str(workspace.root)]
    shown = CliRunner().invoke(app, words, input=rows, catch_exceptions=False).stdout
    assert ["praise", "1.00", "1.00", "1.00", "1"] in [line.split() for line in shown.splitlines()]
    assert len(sent(server)) == 2
    assert "ada@example.org" not in str(sent(server))


def test_a_query_stays_at_the_end_of_the_url(server):
    server.url += "?api-version=2026-01-01"
    assert classify(server, ["zebra"]) == [["praise"]]
    assert server.seen[0]["path"] == "/v1/chat/completions?api-version=2026-01-01"


@pytest.mark.parametrize("wait", ["0.1", "soon"])
def test_a_wait_that_is_no_whole_number_is_retried(server, wait):
    server.faults = [(429, {"Retry-After": wait}, "")]
    assert classify(server, ["zebra"]) == [["praise"]]


def test_content_may_be_a_list_of_parts(server):
    parts = [
        {"type": "thinking", "text": "Hm"},
        *({"type": "text", "text": t} for t in ('{"1":', '["praise"]}')),
    ]
    server.faults = [(200, {}, parts)]
    assert classify(server, ["a"]) == [["praise"]]


def test_a_refused_temperature_costs_one_request(server):
    server.faults = [(400, {}, "Unsupported value: 'temperature'")]
    assert classify(server, ["zebra", "a", "b"], batch_size=2) == [["praise"], [], []]
    assert [request["temperature"] for request in server.seen] == [0, None, None]
