"""What holds on every database."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest
from pydantic import TypeAdapter

from dotboard.search import Hit, SearchError, SearchSettings, open_index
from dotboard.search.document import Document
from tests.search.helpers import found, put

FILLER = "Nothing much happened on that day at all. "
RUNBOOK = (
    f"# Runbook\n\n## Deploys\n\n{FILLER * 25}Roll back with the red button. {FILLER * 45}\n\n"
    "## Alerts\n\nPage the owner."
)


def test_a_hit_names_its_source_and_slices_it_exactly(index):
    put(index, {"ann:1": "Coffee", "ann:2": ["🙂 Tea", "🙂 " + RUNBOOK.replace("#", "\n#", 1)]})

    [hit] = index.search("red buttons", ["b"], limit=1)

    assert (hit.board, hit.id, hit.variant, hit.path) == ("b", "ann:2", 1, ("Runbook", "Deploys"))
    assert hit.text == ("🙂 \n" + RUNBOOK)[hit.start : hit.end]
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["red", "button"]
    assert TypeAdapter(Hit).validate_python(json.loads(json.dumps(asdict(hit)))) == hit


def test_rare_words_and_short_texts_rank_first(index):
    put(index, {f"x:{n}": f"Meeting {n}" for n in range(8)})
    put(index, {"long": "Meeting on flaky things and other matters", "short": "Flaky meeting"})

    assert found(index, "flaky meetings", limit=3) == ["short", "long", "x:0"]


def test_only_the_boards_asked_for_are_searched(index):
    for board in "abc":
        put(index, {f"in-{board}": "Deploys are slow"}, board)

    assert found(index, "deploy", ["b"]) == ["in-b"]
    assert sorted(found(index, "deploy", ["a", "c", "c", "absent", "\0"])) == ["in-a", "in-c"]
    assert found(index, "deploy", []) == []
    assert found(index, "deploy", [*map(str, range(2_000)), "c"]) == ["in-c"]


def test_an_edit_replaces_the_old_text_and_no_variants_removes_it(index):
    put(index, {"a": "Deploys are slow", "b": "Deploys are flaky", "empty": ""})

    put(index, {"a": "Reviews are slow", "b": [], "never-there": []})

    assert found(index, "deploys") == []
    assert found(index, "reviews") == ["a"]


def test_replacing_removes_what_is_not_listed(index):
    put(index, {"a": "note", "b": "note"})
    put(index, {"c": "note"}, "other")

    put(index, {"b": "note"}, replace=True)

    assert sorted(found(index, "note", ["b", "other"])) == ["b", "c"]


def test_a_write_that_does_not_follow_the_last_one_changes_nothing(index):
    assert not index.write("b", {"a": ["early"]}, position="2", after="1")
    assert index.position("b") is None
    assert index.write("b", {"a": ["first"]}, position="1", after=None)

    assert not index.write("b", {"a": ["late"]}, position="9", after=None)

    assert index.position("b") == "1"
    assert found(index, "early late") == []


def test_only_a_changed_entity_is_chunked_again(index, monkeypatch):
    put(index, {"a": "same", "b": "old"})
    chunked, cut = [], Document.cut
    monkeypatch.setattr(Document, "cut", lambda v, chunker: chunked.append(v) or cut(v, chunker))

    put(index, {"a": "same", "b": "new"}, replace=True)

    assert chunked == [["new"]]


def test_a_write_overtaken_at_the_same_position_still_stores_all_that_it_was_given(
    index, url, monkeypatch
):
    put(index, {"a": "mine"})
    cut = Document.cut

    def overtake(variants, chunker):
        monkeypatch.undo()
        with open_index(url) as other:
            other.write("b", {"a": ["theirs"]}, position="1", after="1")
        return cut(variants, chunker)

    monkeypatch.setattr(Document, "cut", overtake)
    put(index, {"a": "mine", "b": "new"})

    assert found(index, "mine theirs") == found(index, "mine") == ["a"]


def test_threads_and_processes_that_race_lose_no_write(url):
    script = """if True:
        import sys
        from dotboard.search import open_index
        index, name = open_index(sys.argv[1]), sys.argv[2]
        for n in range(15):
            while not index.write(
                "b", {f"{name}:{n}": ["note"]},
                after=(at := index.position("b")), position=str(int(at or 0) + 1),
            ):
                pass
    """
    writers = [subprocess.Popen([sys.executable, "-c", script, url, name]) for name in "pq"]
    with open_index(url) as index, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: put(index, {"t": "note"}, f"board-{n}"), range(12)))

        assert [writer.wait() for writer in writers] == [0, 0]
        assert index.position("b") == "30"
        assert len(found(index, "note", ["b", *(f"board-{n}" for n in range(12))], limit=99)) == 42


def test_the_index_is_there_when_opened_again(url):
    with open_index(url) as index:
        put(index, {"a": "note"})

    with open_index(url) as index:
        assert (index.position("b"), found(index, "note")) == ("1", ["a"])


def test_a_board_indexed_with_other_settings_starts_afresh(index, url):
    put(index, {"a": "Häuser", "gone": "Häuser"})

    with open_index(url, SearchSettings(languages=("german",))) as german:
        assert (german.position("b"), found(german, "Häuser")) == (None, [])
        put(german, {"a": "Häuser"})
        assert found(german, "Haus") == ["a"]

    assert not index.write("b", {"c": ["mixed in"]}, position="2", after="1")


def test_a_dropped_board_is_gone_and_others_stay(index):
    put(index, {"kept": "note"}, "other")
    put(index, {"a": "note"})

    index.drop("b")
    index.drop("absent")

    assert index.position("b") is None
    put(index, {})
    assert found(index, "note", ["b", "other"]) == ["kept"]


def test_odd_queries_never_raise(index):
    put(index, {"a": "Don't follow-up AND use C++", "b": "C, ½ \0 \ud83d " + "x" * 9_000})

    for query in ["don't", "don’t", "C++", "follow-up", "AND", 'NEAR(use) OR "', "use:* ^ ?%s"]:
        assert found(index, query) == ["a"], query
    for query in ['"', "*", "", " ", "\0", "\ud83d", "'", "\u0301", "ﷺ", "ﾞ", "ͺ", "é" * 10**6]:
        assert found(index, query) == [], query
    assert found(index, "use " + " ".join(f"w{n}" for n in range(50_000))) == ["a"]
    assert found(index, "½", limit=1) == ["b"]
    assert found(index, "use", limit=0) == []
    assert found(index, "use", limit=10**30, neighbours=10**30) == ["a"]


def test_a_chunk_keeps_its_id_when_text_elsewhere_changes(memory):
    put(memory, {"a": RUNBOOK, "b": RUNBOOK})
    before = {hit.id: hit for hit in memory.search("owner", ["b"])}

    put(memory, {"a": "A new opening.\n\n" + RUNBOOK})

    after = {hit.id: hit for hit in memory.search("owner", ["b"])}
    assert after["a"].start > before["a"].start
    assert after["a"].chunk_id == before["a"].chunk_id != before["b"].chunk_id


def test_a_passage_that_two_variants_share_is_found_once(memory):
    put(memory, {"a": ["# A\nshared\n# B\nmine", "# A\nshared\n# B\ntheirs"]})

    assert [hit.variant for hit in memory.search("shared", ["b"])] == [0]
    assert [hit.variant for hit in memory.search("theirs", ["b"])] == [1]


def test_neighbours_widen_a_hit_but_not_past_its_section(memory):
    put(memory, {"a": RUNBOOK})

    alone, near, whole = (
        memory.search("red button", ["b"], neighbours=count)[0] for count in (0, 1, 99)
    )

    assert near.start < alone.start < alone.end < near.end < whole.end
    assert near.text == RUNBOOK[near.start : near.end]
    assert whole.text == RUNBOOK[RUNBOOK.index("## Deploys") : RUNBOOK.index("## Alerts")]
    assert (whole.chunk_id, whole.snippet) == (alone.chunk_id, alone.snippet)


def test_a_row_deep_in_a_table_is_found_by_its_headings_and_comes_with_its_header(memory):
    header = "| Service | Latency |\n|---|---|"
    rows = "".join(f"| svc{n} | {n} ms |\n" for n in range(150))
    put(memory, {"a": f"# Budgets\n{header}\n{rows}"})

    [hit] = memory.search("svc149", ["b"])

    assert hit.header == header
    for word in ("budget", "latency"):
        assert hit.chunk_id in [other.chunk_id for other in memory.search(word, ["b"])]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda index: index.search("a", "board"), "must be a list"),
        (lambda index: index.search("a", ["b"], limit=-1), "0 or more"),
        (lambda index: index.write("b", {"a": "text"}, position="1", after=None), "not one text"),
        (lambda index: index.write("\0", {}, position="1", after=None), "NUL"),
        (lambda index: index.close() or index.position("b"), "closed"),
        (lambda _: open_index("mysql://ann:secret@db"), "^a store's URL is [^@]*$"),
        (lambda _: open_index("memory://", SearchSettings(languages=("elvish",))), "choose from"),
        (lambda _: SearchSettings(languages="german"), "must be a tuple"),
        (lambda _: SearchSettings(chunk_len=100), "overlap must be"),
    ],
)
def test_misuse_is_explained(memory, misuse, message):
    with pytest.raises(SearchError, match=message):
        misuse(memory)


@pytest.mark.parametrize("query", ["layoffs deploys ", '"slow deploys" layoffs ', "layofs depl"])
def test_a_score_tells_nothing_of_boards_that_are_not_searched(index, query):
    put(index, {"a": "Layoffs", "b": "Slow deploys"} | {f"c{n}": "Lunch" for n in range(9)})
    alone = index.search(query, ["b"])

    put(index, {f"a{n}": "Layoffs are planned for the spring" for n in range(50)}, "other")

    assert len(alone) == 2
    assert index.search(query, ["b"]) == alone
