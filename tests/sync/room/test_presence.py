"""Which carets the others are shown."""

import pytest

from dotboard.crdt import ops
from dotboard.crdt.anchors import anchor_at
from dotboard.protocol import ProtocolError, commands
from tests.sync.client.test_typing import Desk


def carets_of(player, user):
    [person] = [person for person in player.people if person.user == user]
    return person.carets


def test_a_caret_reaches_the_others_where_anybody_may_type():
    desk = Desk()
    desk.splice(desk.ann, 0, 0, "Hello")
    start, end = (anchor_at(desk.ann.doc, desk.page, "body", at) for at in (0, 4))

    desk.ann.set_caret(start, end)
    desk.settle()
    assert carets_of(desk.bob, "ann") == ((start, end),)

    desk.enter("closed")
    assert carets_of(desk.bob, "ann") == ()
    desk.owner.orders(commands.Configure(show_authors=True))
    assert carets_of(desk.bob, "ann") == ()  # she made the page while authors were hidden
    desk.enter(desk.server.board.schema.phases[-2])
    assert carets_of(desk.bob, "ann") == ((start, end),)
    desk.ann.set_caret(None)
    desk.settle()
    assert carets_of(desk.bob, "ann") == ()


def test_a_caret_in_a_private_entity_tells_nobody_anything():
    desk = Desk("alone", show_authors=True)
    heard = len(desk.bob.heard)

    desk.ann.set_caret(anchor_at(desk.ann.doc, desk.page, "body", 0))
    desk.settle()

    assert len(desk.bob.heard) == heard
    with pytest.raises(ProtocolError, match="two of the same text"):
        desk.ann.set_caret((desk.page, "body", None), (desk.page, "motto", None))


def test_a_caret_from_a_process_that_is_behind_is_held_back_once_it_would_name_an_author():
    desk = Desk()
    caret = (desk.page, "body", None, None)
    cat = {"user": "cat", "name": "Cat", "role": "participant", "editing": (), "carets": (caret,)}
    desk.server.show_others([cat])
    desk.settle()
    assert carets_of(desk.bob, "cat")

    desk.enter("closed")

    assert carets_of(desk.bob, "cat") == ()


def test_a_caret_that_comes_before_its_entity_is_shown_once_that_is_committed():
    desk = Desk()
    page = desk.ann.do(ops.Create("page", {})).id
    desk.ann.set_caret(caret := anchor_at(desk.ann.doc, page, "body", 0))
    desk.ann.speak()
    desk.server.announce_presence()

    desk.settle()

    assert carets_of(desk.bob, "ann") == ((caret, caret),)
