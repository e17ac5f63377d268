"""Two tabs of one learner. Each sends the base that its page was drawn with."""

import json
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from exercises.learning.drafts import MAX_SET_ASIDE, mark, merge
from exercises.learning.models import Drill, Work
from exercises.publishing import publish
from tests.exercises.learning.conftest import Learner
from tests.exercises.learning.sample import SLUG, files
from tests.exercises.learning.test_drills import start

ESSAY = "Route by the tokens that it will miss."


def base_in(page):
    return {"base": re.search(r'name="base" value="(\{.*?\})"', page)[1]}


def boxes(first="", second=""):
    return {"answer-0": first, "answer-1": second}


@pytest.fixture
def older_tab(learner):
    """It was opened on "start", which another tab has since made into an essay."""
    learner.do("written", "save", boxes("start"))
    base = base_in(learner.see("written"))
    learner.do("written", "save", boxes(ESSAY) | base)
    return base


@pytest.mark.parametrize(
    ("stored", "sent", "known", "kept", "displaced"),
    [
        ("a", "b", ["a"], "b", None),
        ("a", "", ["a"], "", None),
        ("theirs", "a", ["a"], "theirs", None),
        ("theirs", "mine", ["a"], "mine", "theirs"),
        ("theirs", "", ["a"], "theirs", None),
        ("theirs", "theirs, and more", ["a"], "theirs, and more", None),
        ("reply lost", "a", ["a", "reply lost"], "a", None),
    ],
)
def test_merging_one_box(stored, sent, known, kept, displaced):
    base = {"box": [mark([each]) for each in known]}
    merged = merge({"box": [stored]}, {"box": [sent]}, base, is_prose=True)
    assert merged.draft == {"box": [kept]}
    assert merged.adopted == ({} if kept == sent else {"box": [kept]})
    assert merged.displaced == ({"box": [displaced]} if displaced else {})


def test_an_older_tab_saves_its_own_box_and_is_given_the_other(learner, older_tab):
    news = learner.post("written", "save", boxes("start", "b") | older_tab).json()["draft"]
    assert Work.objects.get().draft == {"answer-0": [ESSAY], "answer-1": ["b"]}
    assert (news["adopted"], news["set_aside"]) == ({"answer-0": [ESSAY]}, [])


def test_a_hint_in_an_older_tab_keeps_the_essay(learner, older_tab):
    assert ESSAY in learner.do("written", "hint", boxes("start") | older_tab)


def test_a_clash_keeps_both_and_says_so(learner, older_tab):
    page = learner.do("written", "submit", boxes("<b>start</b>") | older_tab)
    assert re.search(r'role="alert">This text was also changed', page)
    assert learner.attempts[0].answer == {"texts": ["<b>start</b>", ""]}
    assert Work.objects.get().set_aside == [{"answer-0": [ESSAY]}]
    assert ESSAY in learner.see("written")


def test_what_is_set_aside_is_bounded(learner, older_tab):
    for turn in range(MAX_SET_ASIDE + 2):
        learner.post("written", "save", boxes(f"{turn}.") | older_tab, question="any")
    set_aside = Work.objects.get().set_aside
    assert (len(set_aside), set_aside[-1]) == (MAX_SET_ASIDE, {"answer-0": [f"{MAX_SET_ASIDE}."]})


def test_nothing_is_handed_in_that_the_page_did_not_show(learner, older_tab):
    page = learner.do("written", "submit", boxes("start", "b") | older_tab)
    assert "changed in another tab or on another device. Check it" in page
    assert not learner.attempts
    learner.do("written", "submit", boxes(ESSAY, "b") | base_in(page))
    assert [each.answer for each in learner.attempts] == [{"texts": [ESSAY, "b"]}]


@pytest.mark.parametrize("base", [None, "", "[1]", '{"answer-0": 7}', "[" * 100_000], ids=range(5))
def test_without_a_readable_base_the_draft_is_replaced(learner, older_tab, base):
    learner.do("written", "save", boxes("start") | ({} if base is None else {"base": base}))
    work = Work.objects.get()
    assert (work.draft["answer-0"], work.set_aside) == (["start"], [])


def test_merging_costs_no_query(learner, older_tab):
    def queries(fields):
        with CaptureQueriesContext(connection) as made:
            learner.post("written", "save", fields, question="any")
        return len(made)

    assert queries(boxes("a clash") | older_tab) == queries(boxes("no base"))


def test_a_part_that_is_over_does_not_claim_to_save(learner):
    base = base_in(learner.see("number"))
    learner.do("number", fields={"answer": f"{learner.key()} GB"})
    assert "draft" not in learner.post("number", "save", {"answer": "1"} | base).json()


def test_a_drills_tabs_are_merged_too(learner):
    url = start(learner)
    base = base_in(learner.get(url))
    learner.client.post(url, {"action": "save", "answer": ESSAY} | base)
    learner.client.post(url, {"action": "save", "answer": "", "follow_up_answer": "b"} | base)
    assert Drill.objects.values_list("answer", "follow_up_answer").get() == (ESSAY, "b")
    reply = learner.client.post(url, {"action": "save", "answer": "other"} | base).json()
    assert reply["draft"]["set_aside"] == [ESSAY]
    assert ESSAY in learner.get(url)
    learner.client.post(url, {"action": "finish"})
    assert ESSAY in learner.get(url)


def test_notes_typed_after_the_finish_are_kept_apart(learner):
    url = start(learner)
    learner.client.post(url, {"action": "finish", "answer": "in time"})
    finished_at = Drill.objects.get().finished_at
    base = base_in(learner.get(url))
    for action, text in (("save", "late"), ("finish", "afterthought")):
        reply = learner.client.post(url, {"action": action, "answer": text} | base)
        if action == "save":
            assert reply.json()["over"]
            base = {"base": json.dumps(reply.json()["draft"]["base"])}
    assert Drill.objects.values_list("answer", "finished_at").get() == ("in time", finished_at)
    shown = re.findall(r'class="own-text" dir="auto">(.*?)<', learner.get(url))
    assert shown == ["in time", "afterthought"]


def test_finishing_after_the_login_has_dropped_gives_the_notes_back(learner):
    url, notes = start(learner), {"action": "finish", "answer": "<b>two pools"}
    stranger = Learner().client
    page = stranger.post(url, notes)
    assert page.status_code == 404
    assert "&lt;b&gt;two pools" in page.text
    assert f"sign-in/?next={url}" in page.text
    assert stranger.post(url, notes, headers={"Kargah-Account": ""}).status_code == 401
    assert not Drill.objects.get().finished_at


def test_a_margin_is_said_to_be_relative(learner):
    assert re.search(r"Within \d+% of the right value is enough.</span>", learner.see("number"))
    publish(SLUG, files(number={"unit": "%"}))
    assert "not percentage points" in learner.see("number")
