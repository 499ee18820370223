"""Keys, web pages, limits and budgets."""

import json
import socket
import sys
from contextlib import ExitStack

from hypothesis import given
from hypothesis import strategies as st

from sgieval.errors import InvalidSubmission
from sgieval.json_text import Shape
from tests.machine import require
from tests.processes import Process
from tests.samples import attachment, judged, ruled
from tests.scripted_judge import Refuse


def test_a_key_reads_only_its_own_jobs_and_is_written_nowhere(judge, serve, monkeypatch, tmp_path):
    first, second, provider = "first-secret-key", "second-secret-key", "sk-provider-secret"
    monkeypatch.setenv("SGIEVAL_API_KEYS", f"{first}, {second}")
    monkeypatch.setenv("OPENAI_API_KEY", provider)
    judge.replies(Refuse(401, f"{provider} is wrong"))
    server, same = serve(), {"Idempotency-Key": "k"}
    server.headers["Authorization"] = f"Bearer {first}"
    reply = server.post(f"/grade?key={first}", json=judged(), headers=same)
    job, batch = reply.headers["content-location"], server.batch([judged(1)])
    shown = [
        reply.text,
        str(server.finish(batch)),
        server.get(f"{batch}/report").text,
        server.get(f"/{first}").text,
    ]
    assert all("[key] is wrong" in text for text in shown[:3])

    reads = [("GET", job), *(("GET", batch + tail) for tail in ("", "/results", "/events", "/report"))]
    private = [*reads, ("POST", f"{batch}/cancel"), ("POST", f"{batch}/retry")]
    shared = [
        ("GET", "/metrics"),
        ("GET", "/rubrics"),
        *(("POST", p) for p in ("/grade", "/batches", "/fingerprints")),
    ]
    for offered in ("", "Bearer third", f"Bearer {first}x", f"Basic {first}", "Bearer µ"):
        codes = {
            server.request(*each, headers={"Authorization": offered.encode()}).status_code
            for each in private + shared
        }
        assert codes == {401}
    assert {server.request(*each).status_code for each in reads} == {200}
    server.headers["Authorization"] = f"Bearer {second}"
    assert {server.request(*each).status_code for each in private} == {404}
    assert server.post("/grade", json=judged(), headers=same).headers["content-location"] != job
    del server.headers["Authorization"]
    assert {server.get(path).status_code for path in ("/healthz", "/readyz")} == {200}

    written = "".join(
        [*shown, server.log, *(file.read_text("latin-1") for file in (tmp_path / "home").iterdir())]
    )
    assert [secret for secret in (first, second, provider) if secret in written] == []


def test_the_log_hides_keys_in_messages_and_tracebacks(monkeypatch, started):
    monkeypatch.setenv("SGIEVAL_REDIS_URL", "redis://:pass%2Fof-redis@127.0.0.1:1")
    monkeypatch.setenv("SGIEVAL_JUDGES", "openai:m@http://127.0.0.1:1#LAB")
    monkeypatch.setenv("LAB", "named-after-hash")
    monkeypatch.setenv("E2B_API_KEY", 'with "quotes"')
    code = """if True:
        import logging, os
        from sgieval.api.logs import start_logging
        from sgieval.settings import load_settings
        start_logging(load_settings())
        error = ValueError(os.environ["E2B_API_KEY"])
        logging.error("pass/of-redis\\n%s", os.environ["LAB"], exc_info=error)"""
    started.append(process := Process(sys.executable, "-c", code))
    process.process.wait()
    (line,) = process.lines
    assert (line["message"], line["exception"]) == ("[key]\n[key]", "ValueError: [key]")


def test_with_no_keys_a_web_page_cannot_drive_it(serve):
    server = serve()
    local, page = f"localhost:{server.port}", f"page.example:{server.port}"
    for headers, code in [
        ({"Origin": server.url}, 200),
        ({"Host": local, "Origin": f"http://{local}"}, 200),
        ({"Host": "[::1]:80"}, 200),
        ({"Origin": "http://page.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": page}, 403),
        ({"Host": page, "Origin": f"http://{page}"}, 403),
        ({"Host": "127.0.0.1.page.example"}, 403),
    ]:
        replies = (
            server.post("/grade", json=ruled(), headers=headers),
            server.get("/rubrics", headers=headers),
        )
        assert [reply.status_code for reply in replies] == [code] * 2, headers


def first_line_after(server, path, start, length=2**26):
    """The status that comes while most of the body is still to be sent."""
    with socket.create_connection(("127.0.0.1", server.port), 50) as line:
        line.sendall(
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode() + start
        )
        return int(line.recv(100).split()[1])


def test_limits_are_kept_while_the_body_streams(serve, monkeypatch):
    monkeypatch.setenv("SGIEVAL_MAX_QUEUE", "600")
    server = serve()
    assert server.post("/grade", content=(b" " * 2**20 for _ in range(65))).status_code == 413
    assert first_line_after(server, "/grade", b"", 2**26 + 1) == 413
    assert first_line_after(server, "/batches", b"", 2**30 + 1) == 413
    assert first_line_after(server, "/batches", b"{}\n" * 601) == 413
    assert first_line_after(server, "/grade", b"[" * 70_000) == 422
    assert first_line_after(server, "/grade", b"[" + b"0," * 2_000_001) == 422
    assert server.post("/grade", json=ruled(question='\\"[,' * 2_100_000)).json()["score"] == 1
    many = server.post("/grade", json=ruled(attachments=[attachment("a", "")] * 10_001))
    assert many.json()["detail"][0]["loc"] == ["body", "attachments"]
    assert server.metric("queue_depth") == 0
    with ExitStack() as stack:
        for _ in range(40):
            line = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            line.sendall(b"POST /batches HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{}\n")
        server.finish(server.batch([ruled()], timeout=50))
    assert server.metric('grades_total{lane="batch"') == 1


@given(st.text('\\"[]{},a', max_size=12), st.sampled_from([66, 67]), st.integers(1, 9))
def test_the_shape_of_json_does_not_depend_on_its_strings_or_on_where_it_is_cut(string, depth, size):
    text, shape = f"[{json.dumps(string)}, " * depth + "0" + "]" * depth, Shape()
    try:
        for start in range(0, len(text), size):
            shape.feed(text[start : start + size])
    except InvalidSubmission:
        assert depth == 67
    else:
        assert depth == 66


def test_a_submission_cannot_spend_past_the_servers_budget(judge, grade, monkeypatch):
    monkeypatch.setenv("SGIEVAL_SUBMISSION_TOKENS", "500")
    monkeypatch.setenv("SGIEVAL_CONCURRENCY", "1")
    criteria = [{"name": f"c{n}", "instruction": f"Claim {n} holds."} for n in range(50)]
    result = grade({"rubric": {"criteria": criteria}, "response": "x", "params": {"budget_tokens": 10**9}})
    assert (result.score, result.error.code, len(judge.requests)) == (None, "submission_budget", 5)


def test_a_submission_cannot_run_past_the_servers_time(grade, monkeypatch):
    require("local")
    monkeypatch.setenv("SGIEVAL_SUBMISSION_SECONDS", "1")
    row = {"rubric": "code_tests", "response": "import time; time.sleep(100)", "reference": "assert True"}
    result = grade({**row, "params": {"timeout": 3600}})
    assert (result.score, result.error.code) == (None, "submission_budget")
