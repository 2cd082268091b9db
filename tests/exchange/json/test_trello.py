import json
from datetime import date

import pytest

from dotboard.exchange import ExchangeError, read_board
from dotboard.server import BoardServer, Identity
from tests.exchange.boards import cards, export_of, load, remarks


def board_with(board=None, **card):
    lists, card = [{"id": "l", "name": "To do"}], {"id": "c", "name": "a", "idList": "l"} | card
    return json.dumps({"lists": lists, "cards": [card]} | (board or {}))


def test_lists_and_cards_keep_their_order_and_an_archived_card_is_in_the_trash():
    seeds = {"title": "Buy seeds", "description": "Beans and peas"}
    file = export_of("trello.json")

    assert load(*file)[1].title == "Garden"
    assert list(cards(*file).items()) == [
        ("To do", ["Dig the bed", seeds | {"comments": ["Shop opens at nine"]}]),
        ("Done", []),
        ("trash", ["Old idea"]),
    ]


def test_a_card_keeps_all_that_trello_gives_it():
    menu = {
        "title": "Write the menu",
        "description": "One page\n\nAttachments:\n- draft.pdf https://files.example/7",
        "assignee": "Ann Lee, bob",
        "labels": ("green", "web, mostly"),
        "due": date(2027, 3, 4),
        "votes": 2,
        "checklist": ["Drinks", "  ✓ Coffee", "  Tea (bob)", "✓ Food", "  ✓ Soup"],
        "comments": ["Ann Lee, 2027-03-01: With prices?", "bob, 2027-03-02: Yes"],
        "x.done": True,
        "x.size": "Large",
        "x.points": 5,
    }

    assert cards(*export_of("trello-full.json")) == {
        "To do": [menu],
        "to-do-2": [{"title": "Hire a cook", "checklist": ["Advertise"]}],
        "trash": [{"title": "Find a room", "x.list": "Last year"}],
    }


@pytest.mark.parametrize(
    "words", ["Our plans", "Last year", "not its time", "only a link", "its export (1)", "log (1)"]
)
def test_what_a_kanban_cannot_hold_is_reported(words):
    assert any(words in remark for remark in remarks(*export_of("trello-full.json")))


def test_a_text_past_its_fields_limit_is_cut_there_and_whole_in_the_description():
    title, label = "t" * 501, "l" * 41
    file = board_with(name=title, desc="Why", labels=[{"name": label}])

    [card] = cards(file, "a.json")["To do"]

    assert (card["title"], card["labels"]) == ("t" * 499 + "…", ("l" * 39 + "…",))
    assert card["description"] == f"Why\n\n{title}\n\n{label}"
    assert len(remarks(file, "a.json")) == 2


def test_labels_past_their_limit_are_in_the_description():
    file = board_with(labels=[{"name": f"{n:03}"} for n in range(102)])

    [card] = cards(file, "a.json")["To do"]

    assert (len(card["labels"]), card["description"]) == (100, "Labels: 100, 101")
    assert "100 labels" in remarks(file, "a.json")[0]


def test_the_end_of_a_long_name_of_the_board_is_reported():
    assert remarks(board_with({"name": "a" * 199 + "the end"}), "a.json")[0].endswith("'the end'")


def test_fields_of_one_name_all_keep_their_values():
    fields = [{"id": id, "name": "Done"} for id in "12"]
    texts = {"1": '"half"', "2": "[1]"}
    items = [{"idCustomField": id, "value": {"text": text}} for id, text in texts.items()]
    file = board_with({"customFields": fields}, dueComplete=True, customFieldItems=items)

    assert cards(file, "a.json")["To do"] == [{"title": "a", "x.done": 'true, "half", [1]'}]


def test_a_cards_location_is_kept():
    file = board_with(locationName="Home", address="1 Elm St")

    assert cards(file, "a.json")["To do"] == [{"title": "a", "x.location": "Home, 1 Elm St"}]


def test_a_description_past_its_limit_goes_on_in_comments():
    [card] = cards(board_with(desc="a" * 106_000), "a.json")["To do"]

    assert list(map(len, [card["description"], *card["comments"]])) == [100_000, 5_000, 1_000]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (board_with(idList="gone"), "cards.0: \"lists\" has none with the id 'gone'"),
        (board_with(name=None), r"not valid at cards\.0\.name"),
        (board_with({"members": [{"fullName": "a" * 201}]}), r"members\.0\.fullName"),
        (
            board_with({"labels": [{"id": "1", "name": "a" * 200_000}]}, idLabels=["1"] * 700),
            "more than 128 MiB of text",
        ),
        ('{"name": "a", "idList": "l"}', "export of one card"),
    ],
    ids=["list", "name", "member", "shared text", "card"],
)
def test_an_export_that_is_no_whole_board_is_refused_with_the_cause(file, cause):
    with pytest.raises(ExchangeError, match=cause):
        load(file, "a.json")


def test_progress_rises_to_its_total():
    steps = []

    read_board(*export_of("trello.json"), progress=lambda *step: steps.append(step))

    assert steps == [(done, len(steps)) for done in range(1, len(steps) + 1)] != []


async def test_a_host_makes_a_kanban_of_it():
    async with BoardServer("memory://") as boards:
        info = await boards.create_board("Café", content=read_board(*export_of("trello-full.json")))
        async with boards.open(info.id, Identity("ann")) as board:
            assert info.mode == "kanban"
            assert board.view().columns["to-do"][0].values["due"] == date(2027, 3, 4)


def test_a_lists_limit_is_reported_and_a_remark_names_its_card():
    lists = [{"id": "l", "name": "Doing", "softLimit": 3}]

    assert remarks(board_with({"lists": lists}, due="2027-03-04T12:00:00.000Z"), "t.json") == [
        "not on the board: the limits of the lists 'Doing'",
        "cards.0 ('a'): a due date keeps its day, but not its time or zone",
    ]
