import threading

import psutil
import pytest

from sgieval import Grader, limits
from tests import papers
from tests.samples import attachment, with_tools
from tests.scripted_judge import Say, verdict


@pytest.fixture
def use(judge):
    """Call tools on one PDF, as a judge would. One Grader serves the whole test."""
    grader = Grader()

    def run(data, *calls):
        calls = tuple((tool, {"file": "a.pdf", **arguments}) for tool, arguments in calls)
        judge.script = lambda request: (
            verdict(met=True) if len(request["messages"]) > 2 else Say("", calls=calls)
        )
        row = with_tools(
            "files", attachments=[attachment("a.pdf", data)], response=f"{hash((data, str(calls)))}"
        )
        return grader.grade(row)

    return run


def test_outline_search_and_a_two_column_page_with_its_table(use):
    outline, found, page, absent, past = use(
        papers.paper("The solvent was toluene."),
        ("outline", {}),
        ("find_in_file", {"text": "SOLVENT"}),
        ("read_file", {"page": 1}),
        ("find_in_file", {"text": ".*"}),
        ("read_file", {"page": 3}),
    ).trace
    assert {"2 pages", "page 1: 1 Method", "page 1: Table 1: Mean yield of each catalyst."} <= {
        *outline.result.split("\n")
    }
    assert [line[:7] for line in found.result.split("\n")] == ["page 1:", "page 2:"]
    places = [page.result.index(line) for line in [*papers.LEFT, *papers.RIGHT]]
    assert places == sorted(places)
    assert "\n".join(f"| {' | '.join(row)} |" for row in papers.TABLE) in page.result
    assert "not in the file" in absent.result and "has 2 pages" in past.result


def test_each_kind_of_unreadable_file_gets_its_message_and_the_next_is_read(use):
    for data, message in [
        (papers.paper(encryption=5, user_pw="secret"), "is encrypted"),
        (b"%PDF-1.7\n" + bytes(range(256)), "is broken"),
        (b"", "is broken"),
        (papers.scan(), "as with a scan"),
        (papers.blank_pages(limits.MAX_PDF_PAGES + 1), "has 3,001 pages, and the limit is 3,000"),
    ]:
        result = use(data, ("read_file", {}))
        assert message in result.trace[0].result and message in " ".join(result.provenance.notes)
        assert result.flags == ["unreadable_attachment"]
    assert "its image follows" in use(papers.scan(), ("view_page", {})).trace[0].result
    assert (
        "1 Method" in use(papers.paper(encryption=5, owner_pw="no copying"), ("outline", {})).trace[0].result
    )


def test_a_file_that_would_never_finish_is_stopped_with_its_process(use, monkeypatch):
    before = set(psutil.Process().children())
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_PDF_SECONDS", 1)
        assert "takes longer than 1 s" in use(papers.endless(), ("outline", {})).trace[0].result
    assert set(psutil.Process().children()) <= before
    assert "1 Method" in use(papers.paper(), ("outline", {})).trace[0].result


def test_a_worker_holds_no_key_and_is_replaced_if_it_dies(use, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    before = set(psutil.Process().children())
    use(papers.paper(), ("outline", {}))
    (worker,) = set(psutil.Process().children()) - before
    assert "OPENAI_API_KEY" not in worker.environ()
    worker.suspend()  # So that it dies with a request in hand.
    threading.Timer(1, worker.kill).start()
    assert "2 pages" in use(papers.paper("More."), ("outline", {})).trace[0].result
