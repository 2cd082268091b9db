import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotboard.search import SearchSettings, open_index
from dotboard.search.query import read_query
from dotboard.search.snippet import SNIPPET_LEN, make_snippet
from dotboard.search.terms import Analyzer
from tests.search.helpers import found, put

ANALYZER = Analyzer(["english", "russian"])


def snippet(text, query):
    """The snippet, with its highlights in brackets."""
    shown, highlights = make_snippet(text, set(read_query(query, ANALYZER).terms), ANALYZER)
    for start, end in reversed(highlights):
        shown = f"{shown[:start]}[{shown[start:end]}]{shown[end:]}"
    return shown


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("deploy", "Deploys"),
        ("релиз", "Релизы"),
        ("cafe", "Café"),
        ("café", "Cafe\u0301s"),
        ("resume", "Résumés"),
        ("елка", "Ёлки"),
        ("большой", "Больши́е"),
        ("strasse", "STRAẞE"),
        ("lodz", "Łódź"),
        ("istanbul", "İstanbul"),
        ("api", "ＡＰＩ"),
        ("ann", "Ann’s"),
        ("dont", "don't"),
        ("retry", "max_retries"),
        ("deployment", "de\xadployment"),
        ("部署", "我们的部署很慢"),
        ("猫", "我的猫很好"),
        ("docker", "使用Docker部署"),
        ("サーバー", "ｻｰﾊﾞｰが遅い"),
        ("배포", "배포가 느리다"),
        ("🚀", "Shipped🚀"),
        ("the who", "The Who"),
    ],
)
def test_a_word_finds_its_other_forms(memory, query, text):
    put(memory, {"wanted": text, "other": "Something else, что-то ещё, 别处"})

    assert found(memory, query) == ["wanted"]


def test_characters_side_by_side_outrank_the_same_ones_apart(memory):
    put(memory, {"apart": "署名部门", "together": "部署名门", "x": "一", "y": "二", "z": "三"})

    assert found(memory, "部署") == ["together", "apart"]


def test_stop_words_do_not_match_when_the_query_has_better(memory):
    put(memory, {"wanted": "Slow builds", "other": "What is the plan? Что это?"})

    assert found(memory, "What is the build? Что это?") == ["wanted"]


def test_a_stop_word_in_capitals_is_an_acronym_unless_all_are(memory):
    put(memory, {"hr": "HR tickets", "it": "IT tickets", "other": "Is it late?"})

    assert found(memory, "IT tickets")[0] == "it"
    assert set(found(memory, "IS IT TICKETS")) == {"hr", "it"}


def test_each_listed_language_stems_its_own_script():
    with open_index("memory://", SearchSettings(languages=("english", "french", "greek"))) as index:
        put(index, {"en": "running", "fr": "chevaux", "el": "άνθρωποι", "ru": "релизы"})

        assert sorted(found(index, "run cheval ανθρωπος релизов")) == ["el", "en", "fr"]


def test_a_snippet_shows_the_stretch_with_most_of_the_query():
    text = "Slow start. " + "Filler words. " * 30 + "Deploys are\n\nslow. " + "More words. " * 30

    shown = snippet(text, "slow deploy")

    assert shown.startswith("…words. Filler words. Filler words. [Deploys] are [slow]. More")
    assert shown.endswith(" words. More…")


def test_neighbouring_highlights_are_one():
    assert snippet("我们的部署很慢 <b>", "部署") == "我们的[部署]很慢 <b>"


def test_a_snippet_cuts_no_grapheme():
    family = "👨‍👩‍👧‍👦"

    assert snippet(family * 50, "absent") == family * 28 + "…"


@given(st.lists(st.text() | st.sampled_from(["部署", "slow", " ", "x" * 150])).map("".join))
def test_highlights_lie_in_order_within_the_snippet(text):
    terms = set(ANALYZER.read(text).terms[1::2])

    shown, highlights = make_snippet(text, terms, ANALYZER)

    edges = [edge for highlight in highlights for edge in highlight]
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(shown) for edge in edges)
    assert shown.strip("…") in " ".join(text.split())
    assert len(shown) < 2 * SNIPPET_LEN
    assert all(term and not set(term) & set(' "\0') for term in terms)
