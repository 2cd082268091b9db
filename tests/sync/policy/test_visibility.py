from dotboard.crdt import Clock, ops
from dotboard.crdt.dots import actor_of
from dotboard.protocol import commands
from dotboard.store.reading import reader
from dotboard.sync.room import history
from tests.sync.table import next_job


def test_a_sticker_reaches_its_author_alone_until_the_reveal(table, ann, bob):
    sticker = ann.writes("Deploys are slow")
    phone, late = table.seat("ann"), table.seat("cat")

    assert sticker in phone.view().stickers
    for other in (bob, late, table.owner):
        assert not other.has_heard("Deploys")
        assert not other.has_heard(actor_of(sticker))

    table.enter("group")
    assert bob.view() == late.view() == ann.view()


def test_what_was_withdrawn_before_the_reveal_is_never_sent(table, ann, bob):
    kept, dropped = ann.writes("The boss is slow"), ann.writes("I quit")
    ann.do(ops.EditText(kept, "Reviews are slow"))
    ann.tries(ops.Delete(dropped))
    bob.cut()
    table.enter("group")
    ann.tries(ops.EditText(dropped, "I quit, really"))
    bob.connect()
    table.restart()

    assert [sticker.text for sticker in bob.view().stickers.values()] == ["Reviews are slow"]
    for other in (bob, table.owner):
        assert not any(map(other.has_heard, ["boss", "quit", dropped]))


def test_restoring_a_withheld_sticker_shows_it_as_it_now_stands(table, ann, bob):
    sticker = ann.writes("I quit")
    ann.tries(ops.Delete(sticker))
    table.enter("group")
    ann.do(ops.EditText(sticker, "I am tired"))
    ann.tries(ops.Restore(sticker))

    assert bob.view().stickers[sticker].text == "I am tired"
    assert not bob.has_heard("quit")


def test_a_withheld_sticker_takes_no_vote_even_from_its_author(table, ann):
    sticker = ann.writes("I quit")
    ann.tries(ops.Delete(sticker))
    table.enter("vote")

    assert ann.tries(ops.Vote(sticker)) == "unknown_target"


def test_a_hidden_sticker_is_refused_in_the_words_of_an_unknown_one(table, ann):
    hidden = ann.writes("Deploys are slow")
    answers = []
    for counter, id in enumerate([hidden, "nobody:1"], 1):
        state = ann.doc.state._replace(entities={id: ("sticker", 1)}, fields={})
        delta = ops.edit_text(state, ops.EditText(id, "?"), Clock("m", counter, 1))
        [answer] = table.owner.say({"type": "op", "dot": f"m:{counter}", "delta": delta})
        answers.append((answer["reason"], answer["message"]))

    assert answers[0] == answers[1]
    assert answers[0][0] == "unknown_target"


def test_others_history_of_a_sticker_begins_at_the_reveal(table, ann):
    sticker = ann.writes("first")
    ann.tries(ops.EditText(sticker, "second"))
    before_reveal = len(table.log)
    table.enter("group")
    ann.tries(ops.EditText(sticker, "third"))

    def texts(user):
        return table.history(user, sticker, "text")

    assert texts("ann") == ["first", "second", "third"]
    assert texts("olga") == ["second", "third"]
    assert sticker in table.state_at("ann", before_reveal).entities
    assert not table.state_at("olga", before_reveal).entities


def test_a_votes_actor_is_in_nothing_else_that_others_hear(table, ann, bob):
    sticker = ann.writes("Deploys are slow")
    table.owner.orders(commands.Configure(show_authors=True))
    table.enter("vote")
    vote = ann.do(ops.Vote(sticker)).id
    table.settle()
    bob.connect()
    table.settle()

    naming = [m for m in bob.messages() if f"'{actor_of(vote)}" in repr(m).replace(":", "' ")]
    assert [m["delta"] for m in naming] == [({}, {}, {vote: sticker}, {})]
    assert vote in ann.mine()
    assert not bob.mine()


def test_authors_show_only_when_set_to_and_revealed(table, ann, bob):
    table.owner.orders(commands.Configure(show_authors=True))
    sticker = ann.writes("Deploys are slow")
    assert bob.metadata.authors == {}

    table.enter("group")
    assert bob.metadata.authors == {actor_of(sticker): "Ann"}

    table.owner.orders(commands.Configure(show_authors=False))
    assert bob.metadata.authors == table.seat("cat").metadata.authors == {}


def signed_while_authors_showed(player):
    player.table.owner.orders(commands.Configure(show_authors=True))
    sticker = player.writes("Deploys are slow")
    player.table.owner.orders(commands.Configure(show_authors=False))
    return sticker


def test_presence_names_no_entity_while_authors_are_hidden(table, ann, bob):
    sticker = signed_while_authors_showed(ann)
    table.enter("group")
    heard, logged = len(bob.heard), len(table.log)
    ann.set_editing(sticker)
    table.settle()

    assert (len(bob.heard), len(table.log)) == (heard, logged)
    assert {p.name: p.editing for p in bob.people} == {"Olga": (), "Ann": (), "Bob": ()}

    table.owner.orders(commands.Configure(show_authors=True))
    assert {p.name: p.editing for p in bob.people}["Ann"] == (sticker,)

    ann.cut()
    table.settle()
    assert [person.name for person in bob.people] == ["Olga", "Bob"]


def test_a_resume_token_does_not_hold_the_logs_hash(table, ann):
    ann.writes("Deploys are slow")

    assert ann.metadata.resume[1] not in table.log[-1].hash.hex()


def test_what_is_edited_through_another_process_is_not_named_while_authors_are_hidden(
    table, ann, bob
):
    """The other process may not have read yet that authors are hidden."""
    sticker = signed_while_authors_showed(ann)
    table.enter("group")
    cat = {"user": "cat", "name": "Cat", "role": "participant", "editing": (sticker,)}

    def as_bob_sees_it():
        table.settle()
        return {person.name: person.editing for person in bob.people}["Cat"]

    table.server.show_others([cat])
    assert as_bob_sees_it() == ()

    table.owner.orders(commands.Configure(show_authors=True))
    assert as_bob_sees_it() == (sticker,)


def test_history_names_no_author_before_the_reveal_even_where_authors_are_to_show(table):
    table.owner.orders(commands.Configure(show_authors=True))
    action = table.owner.makes("action", text="Cache the build")

    def authors():
        past = history.Past(table.server.board, table.reader("bob"), action)
        return [one.author for one in past.revisions(reader(table.store, "b"), "text", 0)]

    assert authors() == [None]
    table.enter("group")
    assert authors() == ["Olga"]


def test_a_restore_whose_commit_fails_once_still_shows_what_waited_for_it(table, ann, bob):
    sticker = ann.writes("Too harsh")
    comment = ann.makes("comment", on=sticker, text="But true")
    ann.tries(ops.Delete(sticker))
    table.enter("group")
    ann.do(ops.Restore(sticker))
    ann.speak()

    assert next_job(table.server).records
    table.server.fail()
    table.settle()

    assert bob.view().entities.keys() == {sticker, comment}


def test_presence_names_no_withheld_sticker_even_while_authors_show(table, ann, bob):
    sticker = ann.writes("I quit")
    ann.tries(ops.Delete(sticker))
    table.enter("group")
    table.owner.orders(commands.Configure(show_authors=True))

    ann.set_editing(sticker)
    table.settle()

    assert not bob.has_heard(sticker)


def test_who_resumes_after_a_restart_is_not_told_the_author_of_a_withheld_sticker(table, ann, bob):
    table.owner.orders(commands.Configure(show_authors=True))
    ann.cut()
    sticker = ann.writes("I quit")
    ann.do(ops.Delete(sticker))
    table.enter("group")
    bob.cut()
    ann.connect()
    table.settle()

    table.restart()
    bob.connect()
    table.settle()

    assert not bob.has_heard(actor_of(sticker))
