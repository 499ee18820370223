"""`read_url`. Every listener here is the test's own; 127.0.0.1 plays a public site where one is needed."""

import gzip
import socket

import pytest

from sgieval import Grader, limits
from sgieval.tools import web
from tests.loopback import Answer, in_turn
from tests.papers import paper
from tests.samples import with_tools
from tests.scripted_judge import Say, verdict

ARTICLE = ("Nickel is cheap. " * 30).strip()
HTML = f"<html><body><nav>Menu</nav><script>x()</script><article><p>{ARTICLE}</p></article></body></html>"


@pytest.mark.parametrize("address", ["8.8.8.8", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"])
def test_public_addresses(address):
    assert web.is_public(address)


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 192.0.0.192 "
    "168.63.129.16 224.0.0.1 255.255.255.255 ::1 :: fe80::1 fec0::1 fd00:ec2::254 ff02::1 "
    "::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1".split(),
)
def test_addresses_that_are_not_public(address):
    assert not web.is_public(address)


@pytest.fixture
def read(judge, sites, monkeypatch):
    engine = sites(lambda visit: {"results": []})
    monkeypatch.setenv("SGIEVAL_SEARCH", f"searxng@{engine.url}")

    def run(url, cited=None, **params):
        calls = (("search", {"query": "nickel"}),) * ("cutoff" in params) + (("read_url", {"url": url}),)
        judge.script = lambda request: (
            verdict(met=True) if len(request["messages"]) > 2 else Say("", calls=calls)
        )
        result = Grader().grade(with_tools("url", "search", response=f"See {cited or url}.", params=params))
        assert result.status == "graded"
        run.flags = result.flags
        return result.trace[-1].result

    run.engine = engine
    return run


@pytest.fixture
def first_is_public(monkeypatch):
    monkeypatch.setattr(web, "is_public", lambda address: address == "127.0.0.1")


def test_a_private_address_is_never_contacted_however_it_is_spelt(read, sites):
    site = sites(lambda _: "secret")
    for host in ("127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"):
        assert "not a public address" in read(f"http://{host}:{site.server_port}/"), host
    assert "not a plain http" in read(f"ftp://127.0.0.1:{site.server_port}/")
    assert site.visits == []


def test_every_redirect_is_checked(read, sites, first_is_public):
    private = sites(lambda _: "secret", "127.0.0.2")
    places = {"/a": "/b", "/b": private.url, "/loop": "/loop", "/file": "file:///notes.txt"}
    public = sites(lambda visit: Answer("", 302, {"Location": places[visit.path]}))
    assert "not a public address" in read(f"{public.url}/a") and private.visits == []
    assert "redirects more than" in read(f"{public.url}/loop")
    assert "not a plain http" in read(f"{public.url}/file")


def test_it_connects_to_the_address_that_it_checked(read, sites, first_is_public, monkeypatch):
    site, look_up, answers = sites(lambda _: "public"), socket.getaddrinfo, ["127.0.0.1"]

    def changing(host, *rest, **options):
        if host in ("site.example", b"site.example"):
            host = answers.pop() if answers else "127.0.0.2"
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", changing)
    assert read(f"http://site.example:{site.server_port}/") == "public"
    assert site.visits[0].headers["Host"] == f"site.example:{site.server_port}"


def test_html_pdf_and_failures(read, sites, first_is_public):
    answers = {
        "/page": Answer(HTML, headers={"Content-Type": "text/html"}),
        "/paper": Answer(paper(), headers={"Content-Type": "application/octet-stream"}),
        "/zip": Answer(b"PK", headers={"Content-Type": "application/zip"}),
        "/gone": Answer("", 404),
    }
    url = sites(lambda visit: answers[visit.path]).url
    assert read(f"{url}/page") == ARTICLE
    assert "Palladium gave the highest yield" in read(f"{url}/paper")
    assert "neither text nor a PDF" in read(f"{url}/zip") and "status 404" in read(f"{url}/gone")


def test_a_passing_failure_is_tried_again_and_flagged_and_not_kept(read, sites, first_is_public):
    url = sites(in_turn(*[Answer("", 503)] * 3, "Back")).url
    assert "cannot be reached" in read(url) and read.flags == ["incomplete"]
    assert read(url) == "Back" and read.flags == []


def test_size_and_time_are_limited(read, sites, first_is_public, monkeypatch):
    bomb = gzip.compress(bytes(limits.MAX_DOWNLOAD_BYTES + 1))
    assert "larger than 32 MiB" in read(
        sites(lambda _: Answer(bomb, headers={"Content-Encoding": "gzip"})).url
    )
    monkeypatch.setattr(limits, "MAX_DOWNLOAD_SECONDS", 0.3)
    assert "cannot be reached" in read(sites(lambda _: Answer(iter(lambda: b" ", None))).url)


def test_an_address_that_the_judge_made_up_cannot_carry_data_out(read, sites, first_is_public):
    site = sites(lambda _: "thanks")
    for url in (
        f"{site.url}/log?answer=42",
        f"{site.url}/LOG",
        f"{site.url}/log///",
        f"{site.url}/log/4",
        site.url,
    ):
        assert "only if it stands" in read(url, cited=f"{site.url}/log"), url
    assert site.visits == []


def test_the_cutoff_and_exclusions_hold_for_pages(read, sites, first_is_public):
    site = sites(
        lambda visit: Answer("", 301, {"Location": "/source"}) if visit.path == "/short" else "The text"
    )
    assert "excluded" in read(f"{site.url}/short", exclude=[f"{site.url}/source"])
    assert "cut-off" in read(f"{site.url}/new", cutoff=2020)
    old = {"title": "Old", "url": f"{site.url}/old", "publishedDate": "2018-01-01"}
    read.engine.answer = lambda _: {"results": [old]}
    assert read(f"{site.url}/old", cutoff=2019) == "The text"
