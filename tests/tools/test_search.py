"""Each provider against a server on loopback that gives its documented replies."""

import re
from pathlib import Path

import pytest

from sgieval import Grader, limits
from sgieval.tools.search import arxiv, remote
from tests import papers
from tests.loopback import Answer, in_turn
from tests.samples import jsonl, with_tools
from tests.scripted_judge import call, verdict

KEY = "key-0123456789"


def work(title, day="2020-01-02", url="https://journal.example/1", doi=None):
    return {"title": title, "day": day, "url": url, "doi": doi}


def openalex(works, total=None):
    results = [
        {
            "id": "https://openalex.org/W1",
            "display_name": each["title"],
            "publication_date": each["day"],
            "doi": each["doi"],
            "primary_location": {"landing_page_url": each["url"]},
            "abstract_inverted_index": {"nickel": [1, 3], "Cheap": [0], "is": [2]},
        }
        for each in works
    ]
    return {"meta": {"count": total or len(works)}, "results": results}


def atom(works, total=None):
    entries = "".join(
        f"<entry><id>{each['url']}</id><published>{each['day']}T10:00:00Z</published>"
        f"<title>{each['title']}</title><summary>  Cheap nickel\n is nickel</summary></entry>"
        for each in works
    )
    spaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:o="http://a9.com/-/spec/opensearch/1.1/"'
    return f"<feed {spaces}><o:totalResults>{total or len(works)}</o:totalResults>{entries}</feed>"


def engine(works, total=None):
    results = [
        {
            "title": each["title"],
            "url": each["url"],
            "content": "Cheap nickel is nickel",
            "publishedDate": each["day"],
        }
        for each in works
    ]
    return {"query": "q", "results": results, "unresponsive_engines": []}


REPLIES = {"openalex": openalex, "arxiv": atom, "tavily": engine, "searxng": engine}


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(remote, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr(arxiv, "GAP_SECONDS", 0)
    monkeypatch.setenv("TAVILY_API_KEY", KEY)
    monkeypatch.setenv("OPENALEX_API_KEY", KEY)


@pytest.fixture
def provide(sites, monkeypatch):
    def start(name, *answers):
        site = sites(answers[0] if callable(answers[0]) else in_turn(*answers))
        monkeypatch.setenv("SGIEVAL_SEARCH", f"{name}@{site.url}")
        return site

    return start


@pytest.fixture
def search(judge):
    def script(request):
        query, page = re.search(r"QUERY (.*) PAGE (\d)", request["messages"][1]["content"]).groups()
        return verdict(met=True) if len(request["messages"]) > 2 else call("search", query=query, page=page)

    def run(query="nickel", page=1, grader=None, **params):
        return (grader or Grader()).grade(
            with_tools("search", response=f"QUERY {query} PAGE {page}", params=params)
        )

    judge.script = script
    return run


def titles(result):
    return [entry.split("\n")[0] for entry in result.trace[0].result.split("\n\n")]


@pytest.mark.parametrize("name", REPLIES)
def test_results_are_read_and_cached_and_nothing_found_is_no_error(provide, search, name):
    site = provide(name, REPLIES[name]([work("Nickel couplings")]), REPLIES[name]([]))
    lines = search().trace[0].result.split("\n")
    assert (lines[0], lines[2]) == ("Nickel couplings", "Cheap nickel is nickel")
    visits = len(site.visits)
    assert titles(search(budget_steps=2)) == ["Nickel couplings"] and len(site.visits) == visits
    empty = search("unobtainium")
    assert (empty.status, empty.trace[0].result) == ("graded", "The search worked, and found nothing.")


@pytest.mark.parametrize(
    ("name", "path", "params", "has_key"),
    [
        (
            "openalex",
            "/works",
            {"search": "does ni not all pd", "filter": "to_publication_date:2023-02-28"},
            True,
        ),
        (
            "arxiv",
            "/api/query",
            {
                "search_query": "(all:ni AND all:all AND all:pd) "
                "AND submittedDate:[199101010000 TO 202302282359]"
            },
            False,
        ),
        ("tavily", "/search", {"query": '!!Does Ni* NOT all:"Pd"?', "end_date": "2023-02-28"}, True),
        ("searxng", "/search", {"q": "does ni not all pd", "format": "json", "pageno": "1"}, False),
    ],
)
def test_the_query_stays_text_and_carries_the_cutoff(provide, search, name, path, params, has_key):
    site = provide(name, REPLIES[name]([]))
    search('!!Does Ni* NOT all:"Pd"?', cutoff="2023-02")
    (visit,) = site.visits
    assert visit.path == path and params.items() <= visit.params.items()
    assert visit.headers["Authorization"] == (f"Bearer {KEY}" if has_key else None)


def test_a_long_query_goes_to_openalex_by_meaning_and_fits_its_url(provide, search):
    site = provide("openalex", openalex([]))
    search("镍催化 " * 450)
    assert "search.semantic" in site.visits[0].params and len(site.visits[0].target) < 4000


ARXIV_ERROR = atom([work("Error", url="http://arxiv.org/api/errors#bad_query")])


@pytest.mark.parametrize(
    ("name", "answer", "code", "visits"),
    [
        *((name, Answer("down", 503), "search_unavailable", 3) for name in REPLIES),
        *((name, Answer("<html>Log in</html>"), "search_unavailable", 3) for name in REPLIES),
        ("openalex", {"error": "oops", "message": "with status 200"}, "search_unavailable", 3),
        (
            "openalex",
            Answer({}, 429, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "9000"}),
            "search_quota",
            1,
        ),
        ("openalex", Answer({}, 429, {"X-RateLimit-Remaining": "80"}), "search_rate_limited", 3),
        ("openalex", Answer({"error": "Invalid query", "message": "no"}, 400), "search_rejected", 1),
        ("openalex", openalex([], total=5321), "search_unavailable", 3),
        ("arxiv", ARXIV_ERROR, "search_rejected", 1),
        ("arxiv", atom([], total=40), "search_unavailable", 3),
        ("tavily", Answer({"detail": {"error": f"Invalid key {KEY}"}}, 401), "search_auth", 1),
        ("tavily", Answer({"detail": {"error": "Over the plan's limit"}}, 432), "search_quota", 1),
        ("searxng", Answer("Forbidden", 403), "search_auth", 1),
        ("searxng", engine([]) | {"unresponsive_engines": [["bing", "timeout"]]}, "search_unavailable", 3),
    ],
)
def test_an_outage_is_an_error_and_never_an_empty_result(provide, search, name, answer, code, visits):
    site = provide(name, answer)
    result = search()
    assert (result.status, result.score, result.error.code, len(site.visits)) == ("error", None, code, visits)
    assert KEY not in result.model_dump_json()
    site.answer = in_turn(REPLIES[name]([work("Back again")]))
    assert titles(search()) == ["Back again"]


def test_a_server_that_drips_is_an_outage(provide, search, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOWNLOAD_SECONDS", 0.2)
    provide("openalex", lambda _: Answer(iter(lambda: b" ", None)))
    assert search().error.code == "search_unavailable"


def test_a_refused_key_is_not_tried_for_every_row(provide, search):
    site, grader = provide("tavily", Answer("no", 401)), Grader()
    assert {search(f"nickel {number}", grader=grader).error.code for number in range(3)} == {"search_auth"}
    assert len(site.visits) == 1


def test_retry_after_and_the_pace_of_arxiv_are_kept_across_graders(provide, search, monkeypatch):
    site = provide("openalex", Answer({}, 429, {"Retry-After": "0.5"}), openalex([work("Late")]))
    assert titles(search()) == ["Late"] and site.visits[1].time - site.visits[0].time >= 0.5
    monkeypatch.setattr(arxiv, "GAP_SECONDS", 1.5)
    site = provide("arxiv", atom([]))
    search("nickel"), search("copper")
    assert site.visits[1].time - site.visits[0].time >= 1.5


@pytest.mark.parametrize(
    ("name", "param", "second"),
    [("openalex", "page", "2"), ("arxiv", "start", "20"), ("searxng", "pageno", "2")],
)
def test_further_results_come_from_the_next_page(provide, search, name, param, second):
    def pages(visit):
        start = 20 * (visit.params[param] == second)
        return REPLIES[name]([work(f"Paper {number}") for number in range(start, start + 20)], total=40)

    site = provide(name, pages)
    assert titles(search(page=2)) == [f"Paper {number}" for number in range(5, 10)] and len(site.visits) == 1
    assert titles(search(page=5)) == [f"Paper {number}" for number in range(20, 25)]


@pytest.mark.parametrize(
    "excluded",
    [
        "the source: paper",
        "10.1000/ABC.12",
        "https://doi.org/10.1000/abc.12",
        "arXiv:2301.01234",
        "https://arxiv.org/pdf/2301.01234v1.pdf",
        "arxiv.org",
        "arXiv 2301.01234 [cs.CL]",
        "doi:10.1000/abc.12.",
        "https://mirror.example/papers/2301.01234.pdf",
        "https://www.arxiv.org/abs/",
    ],
)
def test_an_excluded_source_is_not_shown(provide, search, excluded):
    source = work(
        "The <i>Source</i> Paper | Nature",
        url="http://export.arxiv.org/abs/2301.01234v3",
        doi="https://doi.org/10.1000/abc.12",
    )
    other = work(
        "The sourced paper", url="https://notarxiv.org/abs/2301.012345", doi="https://doi.org/10.1000/abc.123"
    )
    provide("openalex", openalex([source, other]))
    assert titles(search(exclude=[excluded])) == ["The sourced paper"]


def test_the_cutoff_holds_even_where_the_provider_has_none(provide, search):
    provide(
        "searxng",
        engine(
            [
                work("Old", "2022-12-31T08:00:00"),
                work("New", "Sun, 01 Jan 2023 17:00:00 GMT"),
                work("Undated", None),
            ]
        ),
    )
    result = search(cutoff=2022)
    assert titles(result) == ["Old"] and "no date were left out" in " ".join(result.provenance.notes)
    assert search(cutoff="last spring").error.field == "params.cutoff"


def test_a_title_that_the_engine_cut_short_is_excluded_and_a_last_page_may_be_empty(provide, search):
    silent = {"unresponsive_engines": [["bing", "timeout"]]}
    provide(
        "searxng",
        engine([work("Nickel couplings of aryl ... - Journal"), work("Nickel ...")]) | silent,
        engine([]) | silent,
    )
    assert titles(search(exclude=["Nickel couplings of aryl bromides"])) == ["Nickel ..."]


def test_providers_are_merged_and_one_that_is_down_fails_the_search(sites, search, monkeypatch):
    one, other = (
        sites(lambda _: openalex([work("A"), work("B")])),
        sites(lambda _: atom([work("a"), work("C")])),
    )
    monkeypatch.setenv("SGIEVAL_SEARCH", f"openalex@{one.url}, arxiv@{other.url}")
    assert titles(search()) == ["A", "B", "C"]
    other.answer = lambda _: Answer("", 500)
    assert search("copper").status == "error"


CORPUS = [
    {"Title": "Nickel catalysts", "abstract": "Couplings with nickel.", "year": 2019},
    {"title": "Catalysts of 2024", "abstract": "Couplings with copper.", "date": "2024-05-01"},
    {"title": "Tides", "abstract": "The seas of Titan.", "year": 2001},
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_jsonl_corpus_is_ranked_and_cut_off(search, monkeypatch, encoding):
    Path("my papers.jsonl").write_text(jsonl(CORPUS) + "\n", encoding=encoding)
    monkeypatch.setenv("SGIEVAL_SEARCH", "corpus@my papers.jsonl")
    assert titles(search("a copper catalyst")) == ["Catalysts of 2024", "Nickel catalysts"]
    assert titles(search("a copper catalyst", cutoff=2023)) == ["Nickel catalysts"]
    assert "found nothing" in search("zeolite").trace[0].result


@pytest.mark.parametrize(
    ("content", "params", "message"),
    [
        (jsonl(CORPUS) + "{broken\n", {}, "line 4"),
        (jsonl([{"name": "Nickel"}]), {}, "no title or abstract in line 1"),
        ("", {}, "holds no paper"),
        (jsonl([{"title": "Nickel"}]), {"cutoff": 2020}, "has no dates"),
    ],
)
def test_an_unusable_corpus_is_an_error(search, monkeypatch, content, params, message):
    Path("papers.jsonl").write_text(content)
    monkeypatch.setenv("SGIEVAL_SEARCH", "corpus@papers.jsonl")
    assert message in search(**params).error.message


def test_a_folder_of_pdfs_is_searched_and_an_unreadable_one_is_named(search, monkeypatch):
    Path("library/old").mkdir(parents=True)
    Path("library/old/a.PDF").write_bytes(papers.paper())
    Path("library/scan.pdf").write_bytes(papers.scan())
    monkeypatch.setenv("SGIEVAL_SEARCH", "corpus@library")
    grader = Grader()
    result = search("solvent", grader=grader)
    assert result.trace[0].result.startswith("Three catalysts for one coupling\n2021-03-04 | old/a.PDF\n")
    assert "scan.pdf is a scan" in " ".join(result.provenance.notes)
    assert "found nothing" in search("solvent", grader=grader, exclude=["a.pdf"]).trace[0].result


@pytest.mark.parametrize("entry", ["google", "searxng", "corpus@missing.jsonl", "tavily"])
def test_a_wrong_entry_stops_the_start(monkeypatch, entry):
    monkeypatch.delenv("TAVILY_API_KEY")
    monkeypatch.setenv("SGIEVAL_SEARCH", entry)
    with pytest.raises(ValueError, match=r"SGIEVAL_SEARCH|TAVILY_API_KEY"):
        Grader()
