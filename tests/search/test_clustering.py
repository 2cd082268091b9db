import random

import pytest

from dotboard.search import SearchSettings, open_index
from dotboard.search.clustering import MAX_MEMBERS
from dotboard.search.index import clusters
from tests.search.helpers import put


def grouped(index, *texts):
    notes = {text: text for text in texts}
    put(index, notes)
    return clusters(index, "b", notes)


def test_notes_gather_under_the_words_that_they_share(memory):
    found = grouped(
        memory,
        *("Code reviews take too long", "Deploys are slow", "Great team lunch", "Flaky tests"),
        *("Nobody wants to deploy on Friday", "Waiting days for a code review", "", "???"),
        *("The deployment failed twice", "Too many meetings", "Tests are flaky in CI again"),
    )

    assert [(title, len(ids)) for title, ids in found] == [
        ("Deploys", 3),
        ("Code reviews", 2),
        ("Flaky tests", 2),
    ]


@pytest.mark.parametrize(
    ("texts", "title"),
    [
        (("Релизы идут долго", "Боимся релизов", "Вкусный обед"), "Релизы"),
        (("部署很慢", "害怕部署", "午饭好吃"), "部署"),
        (("The stand-up is long", "Skip the stand-up", "Lunch"), "Stand-up"),
        (("iOS crashes", "Ship iOS", "Lunch"), "iOS"),
    ],
)
def test_a_title_is_written_as_the_notes_write_it(memory, texts, title):
    assert grouped(memory, *texts) == [(title, list(texts[:2]))]


def test_empty_words_and_numbers_gather_nothing(memory):
    assert grouped(memory, "We need more coffee, 2", "We need more tests, 2", "I don't") == []
    assert grouped(memory) == []


def test_no_group_is_too_large_and_no_note_is_in_two(memory):
    rng = random.Random(0)
    notes = {f"a:{n}": f"topic{n % 10} word{rng.randrange(99)} sprint" for n in range(500)}

    groups = [ids for _, ids in clusters(memory, "b", notes)]

    members = [id for ids in groups for id in ids]
    assert 400 < len(members) == len(set(members))
    assert max(map(len, groups)) <= MAX_MEMBERS


def test_a_model_gathers_notes_that_share_no_word(memory):
    pytest.importorskip("onnxruntime", reason="the semantic extra is not installed")
    texts = "The coffee machine is broken", "No espresso in the kitchen", "Deploys are slow", ""
    assert grouped(memory, *texts) == []

    with open_index("memory://", SearchSettings(model="Xenova/all-MiniLM-L6-v2")) as index:
        assert grouped(index) == []
        assert grouped(index, *texts) == [("", list(texts[:2]))]
