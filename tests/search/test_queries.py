"""Unfinished words, near spellings, phrases and compounds, alike on every database."""

import random
from collections import Counter

import pytest

from dotboard.search import SearchSettings, fts5, open_index
from tests.search.helpers import found, put

NOTES = {
    "deploys": "Deploys are slow",
    "talk": "Communication was great",
    "running": "Running the tests takes ages",
    "release": "Релизы идут долго",
    "team": "L'équipe est fatiguée",
    "standup": "The stand-up is long",
    "ticket": "See INC4471",
}


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]


def test_a_word_is_found_at_every_letter_as_it_is_typed(index):
    put(index, NOTES)

    for word, id in [
        *[("deploys", "deploys"), ("communication", "talk"), ("running", "running")],
        *[("Релизы", "release"), ("equipe", "team"), ("stand-up", "standup")],
        *[("standup", "standup"), ("inc4471", "ticket")],
    ]:
        for length in range(2, len(word) + 1):
            assert id in found(index, word[:length]), word[:length]
    assert marked(index.search("depl", ["b"])[0]) == ["Deploys"]


def test_only_the_last_word_is_unfinished_and_not_in_quotes(index):
    put(index, NOTES)

    assert found(index, "dep great") == ["talk"]
    assert found(index, "great dep") == ["talk", "deploys"]
    assert found(index, "dep ") == found(index, '"dep"') == found(index, '"delpoy"') == []


def test_a_word_that_the_board_lacks_finds_its_near_spellings(index):
    put(index, NOTES)

    for typo in ["delpoy", "edploys", "eploy", "feploys", "depoly", "deplloy", "dpeloying", "slwo"]:
        assert found(index, typo) == ["deploys"], typo
    for typo in ["comunication", "comunicaton", "kommunication", "comunication again"]:
        assert found(index, typo) == ["talk"], typo
    assert found(index, "рилизы") == ["release"]
    assert found(index, "why does every single delpoy fail?") == ["deploys"]
    assert marked(index.search("delpoy", ["b"])[0]) == ["Deploys"]
    for other in ["INC4417", "dolpay", "lng"]:
        assert found(index, other) == [], other


def test_a_word_that_the_board_has_is_not_corrected(index):
    put(index, {"form": "The form", "farm": "The farm"})

    assert found(index, "form") == ["form"]


def test_exact_matches_rank_first_however_common_they_are(index):
    put(index, {f"cat:{n}": f"A cat and a great many other words, {n}" for n in range(5)})
    put(index, {"longer": "Catalog", "near": "Deploy", "both": "The cat is deployed somewhere"})

    hits = index.search("cat", ["b"])

    assert [hit.id for hit in hits][6:] == ["longer"]
    assert [marked(hit) for hit in hits[5:]] == [["cat"], ["Catalog"]]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for query in ("delpoy cat ", "cat depl"):
        first, *_, last = found(index, query)
        assert (first, last) == ("both", "near")


def test_a_guess_tells_nothing_of_other_boards_or_of_text_that_is_gone(index):
    def answers():
        return [found(index, query) for query in ("farm", "firm", "fro", "zebr", "zebar")]

    put(index, {"a": "The form"})
    before = answers()

    put(index, {"secret": "farm firm frog zebra"}, "other")
    put(index, {"edited": "farm zebra", "removed": "firm frog zebra"})
    put(index, {"edited": "Nothing", "removed": []})

    assert answers() == before == [["a"], ["a"], [], [], []]
    assert found(index, "zebar", ["b", "other"]) == ["secret"]


def test_the_vocabulary_is_exactly_the_words_that_are_there(index):
    def vocabulary(board):
        with index._transaction() as tables:
            sql = "SELECT word, term, holders FROM dotboard_search_words WHERE board = ?"
            return Counter(tables.run(sql, tables.boards([board])[0].number))

    rng, texts = random.Random(0), {}
    words = " ".join([*NOTES.values(), "# userId \n v1.2.3 部署 |a|b|\n|-|-|\n"]).split(" ")
    for _ in range(30):
        variants = [" ".join(rng.choices(words, k=rng.choice([3, 300]))) for _ in range(2)]
        change = {f"a:{rng.randrange(4)}": variants[: rng.randrange(3)]}
        put(index, change)
        texts |= change
    put(index, texts, "fresh")

    assert vocabulary("b") == vocabulary("fresh") != Counter()


WHOLE_FIRST = [
    ('"on call"', "Ann is on call", "Call the customer"),
    ("“code review” today", "Code reviews", "Review code today"),
    ('"github actions"', "GitHub Actions", "Actions on GitHub"),
    ('"to be"', "It was to be", "Be to"),
    ("«новый релиз»", "Новый релиз", "Релиз новый"),
    ("「部署很慢」", "部署很慢", "很慢，部署，署很"),
    ("JIRA-123", "JIRA-123", "JIRA-124 has 123 comments"),
    ("jira-123", "https://x.example/browse/JIRA-123", "JIRA-1234 123"),
    ("who broke nightly builds in JIRA-123", "JIRA-123", "JIRA-124 broke 123 nightly builds"),
    ("IT-42", "IT-42", "OPS-42"),
    ("v1.2.3", "v1.2.3", "v1.3.2"),
    ("1.2.3", "release-v1.2.3", "3.2.1"),
    ("10.0.0.1", "10.0.0.1", "10.1.0.0"),
    ("2024-03-01", "2024-03-01", "2024-01-03"),
    ("max_retries", "getMaxRetries", "Retries max"),
    ("userId", "user_id", "ID of a user"),
]


def test_a_phrase_or_an_identifier_that_is_there_whole_comes_first(index):
    padding = ", and so very many more things were said" * 5
    for query, whole, apart in WHOLE_FIRST:
        put(index, {"apart": apart, "whole": whole + padding, "x": "x", "y": "y"})

        first, second = index.search(query, ["b"])

        assert (first.id, second.id) == ("whole", "apart"), query
        assert first.score > second.score


def test_a_phrase_is_found_among_any_number_of_chunks_with_its_words(index):
    put(index, {f"a:{n}": "Call on" for n in range(1_100)} | {"whole": "Who else is on call now"})

    assert found(index, '"on call"', limit=1) == ["whole"]


FORMS = [
    *[("payment", "PaymentService"), ("paymentservice", "PaymentService")],
    *[("server", "HTTPServer"), ("GitHub", "github"), ("decoder", "utf8Decoder")],
    *[("userId", "user_id"), ("user_id", "userId"), ("USER_ID", "userid")],
    *[("standup", "stand-up"), ("stand-ups", "standup"), ("email", "e‑mail")],
    *[("nodejs", "Node.js"), ("Node.js", "nodejs"), ("nodejs", "Node.js-based")],
    *[("JIRA123", "JIRA-123"), ("cicd", "CI/CD")],
    *[("PRs", "PR"), ("PR", "PRs"), ("URL", "URLs"), ("VMs", "a VM's disk")],
    *[("équipe", "L'équipe"), ("acqua", "dell’acqua"), ("Jira", "Jira'da"), ("brien", "O'Brien")],
    *[("🇫🇷", "Off to 🇩🇪🇫🇷"), ("🏴󠁧󠁢󠁳󠁣󠁴󠁿", "Home 🏴󠁧󠁢󠁳󠁣󠁴󠁿")],
]
SAME_WORD = [
    *[("احمد", "أحمد"), ("اسلام", "إسلام"), ("امن", "آمن"), ("مسوول", "مسؤول")],  # hamza
    *[("مرحبا", "مرحـــبا"), ("مدرسه", "مدرسة"), ("علي", "على")],
    *[("كتاب", "کتاب"), ("ايران", "ایران")],  # Persian kaf and yeh
    *[("میخواهم", "می\u200cخواهم"), ("क्ष", "क्\u200dष")],
    *[("123", "١٢٣"), ("۴۵", "٤٥"), ("2024", "२०२४")],
    *[("जरूर", "ज\u093cरूर"), ("फोन", "\u095eोन"), ("हां", "हाँ"), ("বড", "বড\u09bc")],
]


def test_a_word_finds_its_other_forms_with_no_guessing(index):
    for query, text in [*FORMS, *SAME_WORD, *(pair[::-1] for pair in SAME_WORD)]:
        put(index, {"wanted": text, "other": "Don't, we're else 🇪🇫 🏴"})

        # In quotes, nothing is completed or corrected.
        assert found(index, f'"{query}"') == ["wanted"], (query, text)
    put(index, {"wanted": "One PR"})
    assert found(index, "prs") == ["wanted"]
    assert found(index, "don ") == found(index, "re ") == []


def test_folding_holds_under_a_stemmer_of_that_script():
    with open_index("memory://", SearchSettings(languages=("arabic", "hindi"))) as index:
        for query, text in SAME_WORD:
            put(index, {"wanted": text})

            assert found(index, f'"{query}"') == ["wanted"], (query, text)


def test_guesses_and_phrases_rank_alike_on_every_database_and_path(index, memory, monkeypatch):
    rng = random.Random(0)
    words = [f"{a}{b}{c}x" for a in "bcd" for b in "aeo" for c in "lmn"]
    weights = [1 / rank for rank in range(1, len(words) + 1)]

    def draw(most):
        return " ".join(rng.choices(words, weights, k=rng.randint(1, most)))

    documents = {f"a:{n}": draw(12) for n in range(200)}
    put(index, documents)
    put(memory, documents)
    for _ in range(60):
        query = rng.choice([f'"{draw(2)}" ', ""]) + draw(4)
        query = rng.choice([query[:-2], query[:-1] + "z", query])
        monkeypatch.setattr(fts5, "FEW_ROWS", 10**6)
        plain = [hit.score for hit in memory.search(query, ["b"], limit=5)]
        monkeypatch.setattr(fts5, "FEW_ROWS", rng.choice([1, 80]))

        assert [hit.score for hit in index.search(query, ["b"], limit=5)] == pytest.approx(plain)
