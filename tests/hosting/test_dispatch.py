"""The order in which web threads take requests."""

import threading
from queue import SimpleQueue

import pytest
from waitress.adjustments import Adjustments
from waitress.parser import HTTPRequestParser

from lab.hosting import dispatch
from lab.hosting.dispatch import Dispatcher, line_for

PATIENCE_S = 30
HEADS = {
    "page": b"GET /en/ HTTP/1.1\r\n\r\n",
    "write": b"POST /en/ HTTP/1.1\r\nHX-Request: true\r\n\r\n",
    "poll": b"GET /en/ HTTP/1.1\r\nHX-Request: true\r\n\r\n",
    "nonsense": b"no request\r\n\r\n",
}


class Channel:
    def __init__(self, kind, service):
        self.requests, self.service = [HTTPRequestParser(Adjustments())], service
        self.requests[0].received(HEADS[kind])


class Site:
    """Its first request goes on until `release` is set."""

    def __init__(self, turn_s):
        self.dispatcher, self.served = Dispatcher(3, turn_s), SimpleQueue()
        self.release, begun = threading.Event(), threading.Event()
        self.dispatcher.add_task(Channel("poll", lambda: (begun.set(), self.release.wait())))
        assert begun.wait(PATIENCE_S)

    def ask(self, *kinds):
        for kind in kinds:
            self.dispatcher.add_task(Channel(kind, lambda kind=kind: self.served.put(kind)))

    def next(self, count):
        return [self.served.get(timeout=PATIENCE_S) for _ in range(count)]


@pytest.fixture
def open_site():
    sites = []
    yield lambda turn_s=3600: sites.append(Site(turn_s)) or sites[-1]
    for site in sites:
        site.release.set()
        site.dispatcher.shutdown()


def test_each_kind_of_request_has_its_line():
    lines = [line_for(Channel(kind, None).requests[0]) for kind in HEADS]
    assert lines == ["pages", "writes", "polls", "pages"]


@pytest.mark.parametrize(("crowd", "late"), [("write", "page"), ("page", "write")])
def test_a_crowd_in_one_line_does_not_hold_up_another(open_site, crowd, late):
    site = open_site()
    site.ask(*[crowd] * 60, late)
    assert site.dispatcher.waiting() == 61
    site.release.set()
    assert site.next(61).index(late) <= 1


@pytest.mark.parametrize(("yield_s", "place"), [(3600, 20), (0, 5)])
def test_a_poll_goes_last_until_it_has_waited(open_site, monkeypatch, yield_s, place):
    monkeypatch.setattr(dispatch, "POLLS_YIELD_S", yield_s)
    site = open_site()
    site.ask("poll", *["page", "write"] * 10)
    site.release.set()
    assert site.next(21).index("poll") == place


def test_slow_requests_lose_their_turn(open_site):
    site = open_site(turn_s=0.01)
    site.dispatcher.add_task(Channel("page", site.release.wait))
    site.ask("page", "write")
    assert sorted(site.next(2)) == ["page", "write"]


def test_a_crash_costs_no_thread(open_site, caplog):
    site = open_site()
    for _ in range(5):
        site.dispatcher.add_task(Channel("page", lambda: 1 / 0))
    site.ask("page")
    site.release.set()
    assert site.next(1) == ["page"]
    assert caplog.text.count("could not be served") == 5
