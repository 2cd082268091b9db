"""`POST /boards/ID/ops`."""

import asyncio
from contextlib import aclosing, asynccontextmanager

import httpx
import pytest

from dotboard.crdt import ops
from dotboard.crdt.doc import Doc
from dotboard.crdt.dots import actor_of, split_dot
from dotboard.server import BoardServer, Deny, Identity, Limits, TryLater


def authenticate(request, board_id, token):
    role = "viewer" if token == "vic" else "participant"
    return Identity(token, role, token.title()) if token else None


@asynccontextmanager
async def site(store="memory://", mode="open", **options):
    """A server with the board "b", and `post(*operations)`, by default as Ann."""
    async with (
        BoardServer(store, authenticate=authenticate, **options) as boards,
        httpx.AsyncClient(transport=httpx.ASGITransport(boards), base_url="http://x") as http,
    ):
        if not await boards.list_boards():
            await boards.create_board("Team", id="b", mode=mode)

        async def post(*operations, user="ann", key=None, atomic=False, **headers):
            headers["Authorization"] = f"Bearer {user}"
            headers |= {} if key is None else {"Idempotency-Key": key}
            body = {"ops": operations, "atomic": True} if atomic else {"ops": operations}
            return await http.post("/boards/b/ops", json=body, headers=headers)

        boards.http, boards.post = http, post
        yield boards


def sticker(text, **beside):
    return {"op": "CreateSticker", "text": text, "place": {"column": "stop", **beside}}


def ids(response):
    assert response.status_code == 200, response.text
    return [result["id"] for result in response.json()["results"]]


def why(response):
    return response.status_code, response.json()["reason"]


async def view_of(boards, user="olga"):
    async with boards.open("b", Identity(user)) as board:
        return board.view()


async def texts(boards, user="olga"):
    return [item.text for item in (await view_of(boards, user)).columns["stop"]]


async def test_operations_are_placed_in_order_and_reach_a_connected_client():
    async with site() as boards, boards.open("b", Identity("bob")) as bob:
        b, d = ids(await boards.post(sticker("b"), sticker("d")))
        ids(await boards.post(sticker("c", after=b), sticker("a", before=b), sticker("e")))
        group = {
            "op": "Create",
            "kind": "group",
            "values": {"title": "G", "place": {"column": "start"}},
        }
        parts = [group, {"op": "SetGroup", "id": d, "group": "new"}]
        [made] = ids(await boards.post({"op": "Together", "parts": parts}))

        await bob.synced()
        assert [item.text for item in bob.view().columns["stop"]] == ["a", "b", "c", "e"]
        assert [item.id for item in bob.view().groups[made].stickers] == [d]


async def test_each_operation_has_its_own_answer_by_the_boards_rules():
    async with site(mode="retro") as boards:
        response = await boards.post(sticker("a"), {"op": "CreateAction", "text": "b"}, sticker(7))

        assert why(response) == (422, "wrong_phase")
        reasons = [result.get("reason") for result in response.json()["results"]]
        assert reasons == [None, "wrong_phase", "invalid_shape"]
        assert why(await boards.post(sticker("c"), user="vic")) == (422, "forbidden")
        await boards.archive("b")
        assert why(await boards.post(sticker("d"))) == (422, "archived")
        assert await texts(boards, "ann") == ["a"]


async def test_the_hooks_are_asked_and_try_later_is_waited_out():
    outages = [TryLater()]

    async def authorize(identity, board_id, params):
        if outages:
            raise outages.pop()
        return params.text != "spam"

    def validate(context, params):
        if context.view.stickers:
            raise Deny("One is enough")

    async with site(authorize=authorize, validate=validate) as boards:
        results = (await boards.post(*map(sticker, ["spam", "a", "b"]))).json()["results"]

        assert [result.get("reason") for result in results] == ["forbidden", None, "forbidden"]
        assert results[2]["message"] == "One is enough"


async def test_a_request_that_the_host_never_answers_ends_and_can_be_tried_again():
    down = True

    def authorize(identity, board_id, params):
        if down and params.text == "b":
            raise TryLater
        return True

    async with site(authorize=authorize, limits=Limits(send_timeout_s=0.5)) as boards:
        assert why(await boards.post(sticker("a"), sticker("b"), key="k")) == (503, "unavailable")
        down = False
        ids(await boards.post(sticker("a"), sticker("b"), key="k"))
        assert await texts(boards) == ["a", "b"]


async def test_a_retry_gets_the_first_answer_in_any_process_and_after_a_restart(tmp_path):
    store = f"sqlite:///{tmp_path}/boards.db"
    request = sticker("a"), {"op": "Delete", "id": "none:1"}, sticker("b")
    async with site(store) as one, site(store) as two:
        tries = await asyncio.gather(*(s.post(*request, key="k") for s in (one, two, one, two)))
    async with site(store) as later:
        tries.append(await later.post(*request, key="k"))
        assert len({response.text for response in tries}) == 1
        await later.forget_history("b")
        again = (await later.post(*request, key="k")).json()["results"]

        assert again[::2] == tries[0].json()["results"][::2]
        assert again[1]["reason"] == "unknown_target"
        assert await texts(later) == ["a", "b"]


async def test_a_key_with_other_content_is_an_error_even_in_a_race(tmp_path):
    store = f"sqlite:///{tmp_path}/boards.db"
    async with site(store) as one, site(store) as two:
        racing = [s.post(sticker(str(n)), key="k") for n, s in enumerate([one, two] * 4)]
        tries = await asyncio.gather(*racing)
        assert sorted(response.status_code for response in tries) == [200] + [409] * 7

        [id] = (await view_of(one)).stickers
        assert why(await one.post({"op": "Vote", "target": id}, key="k")) == (409, "key_reused")
        assert not (await view_of(one)).votes
        ids(await one.post(sticker("A key is one user's"), key="k", user="bob"))


async def test_a_write_replaces_only_the_variants_that_it_lists():
    async with site() as boards:
        a, b = ids(await boards.post(sticker("a"), sticker("b")))
        ids(await boards.post({"op": "EditText", "id": a, "text": "blind", "replacing": []}))
        assert (await view_of(boards)).stickers[a].variants == ("blind", "a")

        parts = [
            {"op": "EditText", "id": a, "text": "a2", "replacing": ["a"]},
            {"op": "Write", "id": b, "values": {"text": "b2"}, "replacing": {"text": ["b"]}},
        ]
        ids(await boards.post({"op": "Together", "parts": parts}))
        stickers = (await view_of(boards)).stickers
        assert (stickers[a].variants, stickers[b].variants) == (("a2", "blind"), ("b2",))


async def test_splices_follow_each_other_under_an_actor_of_their_own_and_apply_once():
    def splice(start, remove, insert):
        where = {"id": id, "field": "notes", "start": start}
        return {"op": "Splice", **where, "remove": remove, "insert": insert}

    def replace(find, insert):
        return {"op": "Splice", "id": id, "field": "notes", "find": find, "insert": insert}

    async with site() as boards, boards.open("b", Identity("bob")) as bob:
        [id] = ids(await boards.post(sticker("a")))
        request = splice(0, 0, "🙂 Hello"), sticker("b"), replace("H", ""), splice(2, 0, "Oh h")
        typed, written, *_ = first = ids(await boards.post(*request, key="k"))
        assert ids(await boards.post(*request, key="k")) == first
        assert actor_of(typed) != actor_of(written)
        assert why(await boards.post(splice(99, 0, "x"))) == (422, "invalid_shape")

        await bob.synced()
        bob.do(ops.Splice(id, "notes", 10, 0, "!"))
        await bob.synced()
        ids(await boards.post(replace("🙂 ", ""), splice(9, 0, "x" * 20_000)))
        await bob.synced()
        assert bob.view().entities[id].values["notes"] == "Oh hello!" + "x" * 20_000


async def test_a_vote_has_an_actor_of_its_own_and_can_be_taken_back():
    async with site() as boards:
        [id] = ids(await boards.post(sticker("a")))
        written, vote = ids(await boards.post(sticker("b"), {"op": "Vote", "target": id}, key="k"))
        assert actor_of(vote) not in (actor_of(id), actor_of(written))

        unvote = {"op": "Unvote", "vote": vote}
        assert why(await boards.post(unvote, user="bob")) == (422, "not_own_vote")
        ids(await boards.post(unvote))
        assert not (await view_of(boards)).votes


async def test_what_is_hidden_is_answered_as_what_never_was_and_moves_no_place():
    def probes(id):
        return [
            {"op": "EditText", "id": id, "text": "x"},
            {"op": "RenameGroup", "id": id, "title": "x"},
            {"op": "Write", "id": id, "values": {"nonsense": 1}},
            {"op": "Vote", "target": id},
            {"op": "Create", "kind": "comment", "values": {"on": id, "text": "x"}},
            sticker("x", after=id),
        ]

    async with site(mode="retro") as boards:
        *_, hidden = ids(await boards.post(*map(sticker, "abc"), user="bob"))
        real, unreal = await boards.post(*probes(hidden)), await boards.post(*probes("none:1"))
        assert real.text.replace(hidden, "none:1") == unreal.text

        [own] = ids(await boards.post(sticker("y")))
        ids(await boards.post(sticker("x", before=own)))
        assert await texts(boards, "ann") == ["x", "y"]
        first = (await view_of(boards, "bob")).columns["stop"][0]
        assert (await view_of(boards, "ann")).stickers[own].place[1][:4] == first.place[1][:4]


@pytest.mark.parametrize("mode", ["open", "retro"])
async def test_a_request_does_not_copy_the_board(mode, monkeypatch):
    async with site(mode=mode, search=False) as boards:
        ids(await boards.post(sticker("a"), user="bob"))
        ids(await boards.post(sticker("b")))
        with monkeypatch.context() as patch:
            patch.delattr(Doc, "copy")
            ids(await boards.post(sticker("c")))


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        ("Delete", "whose op is one of"),
        ({"op": "Delete"}, "ops[1].id is missing"),
        ({"op": "Delete", "id": "a:1", "why": "x"}, "ops[1].why is not known: the keys are op, id"),
        (sticker("a", near="a:1"), "ops[1].place has the unknown key 'near'"),
        ({"op": "EditText", "id": "a:1", "text": "", "replacing": "a"}, "a list of variants"),
        ({"op": "Together", "parts": [{"op": "Together", "parts": []}]}, "inside another"),
        ({"op": "Together", "parts": [{"op": "Vote"}]}, "ops[1].parts[0].target is missing"),
        ({"op": "Together", "parts": []}, "ops[1].parts must be a list of one or more"),
        ({"op": ["Delete"]}, "ops[1] must be an object whose op is one of"),
        ({"op": "Write", "id": "a:1", "values": []}, "ops[1].values must be an object"),
        (sticker("a", after="a:1", before="a:2"), "must be a place"),
        (sticker("a") | {"replacing": []}, "ops[1].replacing is not known"),
        ({"op": "Splice", "id": "a:1", "field": "notes"}, "ops[1].start is missing"),
        ({"op": "Splice", "id": "a:1", "field": "notes", "find": ""}, "ops[1].find must be a text"),
        ({"op": "Splice", "id": "a:1", "field": "notes", "find": "a", "start": 0}, "has find"),
        ({"op": "Splice", "id": "a:1", "field": "notes", "replacing": []}, "is not known"),
        (
            {"op": "Together", "parts": [{"op": "Delete", "id": "a:1", "replacing": []}] * 2},
            "gives replacing for 'a:1' again",
        ),
    ],
)
async def test_a_malformed_operation_is_named_and_nothing_is_done(operation, cause):
    async with site() as boards:
        response = await boards.post(sticker("a"), operation)

        assert why(response) == (400, "invalid_shape")
        assert cause in response.json()["message"]
        assert await texts(boards) == []


async def test_no_value_in_any_argument_fails_the_server():
    odd = [None, True, -1, 2**70, 1.5, "", "new", "\0", [], [[]], [{}], ["stop", 1], {"column": ""}]
    async with site(limits=Limits(ops_per_s=1e9)) as boards:
        [id] = ids(await boards.post(sticker("a")))
        for kind in ops.Params.__args__:
            usual = {"id": id, "target": id, "kind": "sticker", "field": "x.a", "text": "a"}
            if kind is ops.Splice:
                usual |= {"field": "notes", "start": 0, "remove": 0, "insert": "a"}
            sound = {name: usual.get(name) for name in kind.__dataclass_fields__}
            for name in sound:
                for value in [*odd, *({"text": value} for value in odd if name == "values")]:
                    response = await boards.post({"op": kind.__name__, **sound, name: value})
                    assert response.status_code in (200, 400, 422, 428), (kind, name, value)


async def test_the_body_is_bounded_and_must_be_json():
    async def endless():
        while True:
            yield b" " * 10_000

    async with site() as boards:

        async def send(content, type="application/json"):
            headers = {"Authorization": "Bearer ann", "Content-Type": type}
            return why(await boards.http.post("/boards/b/ops", content=content, headers=headers))

        assert await send(endless()) == (413, "too_large")
        assert why(await boards.post(*[sticker("a")] * 501)) == (413, "too_large")
        for content in (b"", b"[]", b'{"ops": []}', b"[" * 100_000, b'{"ops": "\\ud800"}', b"\xff"):
            assert await send(content) == (400, "invalid_shape")
        assert await send(b"{}", "text/plain") == (415, "invalid_shape")


async def test_only_an_allowed_origin_may_post():
    async with site(origins=["https://app.example"]) as boards:
        assert why(await boards.post(sticker("a"), Origin="https://b.example")) == (
            403,
            "forbidden",
        )
        ids(await boards.post(sticker("b"), Origin="https://app.example"))
        ids(await boards.post(sticker("c"), Origin="http://x"))
        assert await texts(boards) == ["b", "c"]


async def test_operations_count_against_the_users_rate():
    async with site(limits=Limits(ops_per_s=1)) as boards:
        ids(await boards.post(*[sticker("a")] * 20))
        response = await boards.post(sticker("b"))

        assert why(response) == (429, "too_fast")
        assert int(response.headers["Retry-After"]) > 5


async def test_an_invited_writer_says_who_they_are(http, retro):
    async def post(token, **headers):
        headers["Authorization"] = f"Bearer {token}"
        return await http.post("/boards/retro/ops", json={"ops": [sticker("a")]}, headers=headers)

    secret = {"Dotboard-Secret": "0123456789abcdef"}
    assert "Dotboard-Secret" in (await post(retro.invites["participant"])).json()["message"]
    assert why(await post("guess", **secret)) == (401, "unauthorized")
    ids(await post(retro.invites["participant"], **secret))


def edit(id, text):
    return {"op": "EditText", "id": id, "text": text}


def notes(id, **arguments):
    return {"op": "Splice", "id": id, "field": "notes", **arguments}


@pytest.fixture(params=["whole", "sliced"])
def slicing(request, monkeypatch):
    """A request must give the same result if each operation takes a slice of its own."""
    seconds = 60 if request.param == "whole" else -1
    monkeypatch.setattr("dotboard.server.http.operations.SLICE_S", seconds)


async def test_a_plain_write_replaces_the_callers_own_wordings_and_leaves_others(slicing):
    async with site() as boards:
        [id] = ids(await boards.post(sticker("Bob's"), user="bob"))
        ids(await boards.post(*(edit(id, f"build {n}") for n in range(70))))
        ids(await boards.post(edit(id, "last")))

        assert (await view_of(boards)).stickers[id].variants == ("last", "Bob's")


async def test_a_splice_finds_a_text_that_occurs_exactly_once():
    async with site() as boards:
        [id] = ids(await boards.post(sticker("a")))
        ids(await boards.post(notes(id, start=0, insert="🙂 DRAFT plan zzz")))

        finds = notes(id, find="zz"), notes(id, find="gone"), notes(id, find="DRAFT", insert="The")
        twice, never, once = (await boards.post(*finds)).json()["results"]

        assert "more than once" in twice["message"]
        assert "does not occur" in never["message"]
        assert (await view_of(boards)).entities[id].values["notes"] == "🙂 The plan zzz"
        assert "id" in once


async def test_a_removal_by_position_never_cuts_words_that_its_caller_has_not_seen(slicing):
    async def seen():
        view = await boards.http.get("/boards/b/view", headers={"Authorization": "Bearer ann"})
        return {"If-Match": f'"{view.headers["Dotboard-Seq"]}"'}

    async with site() as boards:
        [id] = ids(await boards.post(sticker("a")))
        ids(await boards.post(notes(id, start=0, insert="DRAFT plan")))
        old, cut = await seen(), notes(id, start=0, remove=3)
        ids(await boards.post(notes(id, start=0, insert="Never "), user="bob"))

        assert why(await boards.post(sticker("b"), cut)) == (428, "precondition_required")
        assert why(await boards.post(sticker("b"), cut, key="k", **old)) == (412, "changed")
        assert why(await boards.post(cut, **{"If-Match": "*"})) == (400, "invalid_shape")
        ids(await boards.post(edit(id, "another field"), **old))

        new = await seen()
        first = ids(await boards.post(cut, cut, key="k", **new))
        assert ids(await boards.post(cut, cut, key="k", **new)) == first
        assert (await view_of(boards)).entities[id].values["notes"] == "DRAFT plan"
        assert await texts(boards) == ["another field"]


@pytest.mark.parametrize("authorize", [None, lambda *_: True])
async def test_of_requests_that_race_with_one_if_match_only_one_is_done(tmp_path, authorize):
    store = f"sqlite:///{tmp_path}/boards.db"
    async with site(store, authorize=authorize) as one, site(store, authorize=authorize) as two:
        made = await one.post(sticker("a"))
        [id], seen = ids(made), {"If-Match": f'"{made.headers["Dotboard-Seq"]}"'}
        racing = [s.post(edit(id, "b"), key=str(n), **seen) for n, s in enumerate([one, two] * 4)]

        statuses = sorted(response.status_code for response in await asyncio.gather(*racing))

        assert statuses == [200] + [412] * 7


async def test_a_retry_refuses_the_rest_of_a_request_where_its_fields_have_changed(slicing):
    down = True

    def authorize(identity, board_id, params):
        if down and isinstance(params, ops.SetColor):
            raise TryLater
        return True

    async with site(authorize=authorize, limits=Limits(send_timeout_s=1)) as boards:
        [id] = ids(await boards.post(sticker("a")))
        typed = await boards.post(notes(id, start=0, insert="plan"))
        color = {"op": "SetColor", "id": id, "color": "pink"}
        request = edit(id, "b"), color, notes(id, start=0, remove=2)
        headers = {"If-Match": typed.headers["Dotboard-Seq"], "key": "k"}
        assert why(await boards.post(*request, **headers)) == (503, "unavailable")
        down = False
        ids(await boards.post(notes(id, start=0, insert="no "), user="bob"))

        results = (await boards.post(*request, **headers)).json()["results"]

        assert [result.get("reason") for result in results] == [None, None, "changed"]


async def test_if_match_tells_nothing_of_when_a_hidden_sticker_was_written():
    async with site(mode="retro") as boards, boards.open("b", Identity("o", "owner")) as owner:
        made = await boards.post(sticker("a"), user="bob")
        [id], seen = ids(made), {"If-Match": made.headers["Dotboard-Seq"]}
        assert why(await boards.post(edit(id, "b"), **{"If-Match": "1"})) == (422, "unknown_target")
        await owner.set_phase("group")

        assert why(await boards.post(edit(id, "b"), **seen)) == (412, "changed")


async def test_if_match_from_before_the_history_was_forgotten_fails():
    async with site() as boards:
        made = await boards.post(sticker("a"))
        [id], seen = ids(made), {"If-Match": made.headers["Dotboard-Seq"]}
        ids(await boards.post(edit(id, "b"), user="bob"))
        await boards.forget_history("b")

        assert why(await boards.post(edit(id, "c"), **seen)) == (412, "changed")


async def test_no_id_or_stamp_ties_a_callers_hidden_stickers_or_votes_together():
    async with site(mode="retro") as boards, boards.open("b", Identity("o", "owner")) as owner:
        made = ids(await boards.post(*map(sticker, "abc"), key="k"))
        made += ids(await boards.post(sticker("d"), user="bob"))
        await owner.set_phase("vote")
        votes = ids(await boards.post(*({"op": "Vote", "target": id} for id in made[:2]), key="v"))

        actors, counters = zip(*map(split_dot, made + votes), strict=True)
        assert (len(set(actors)), set(counters)) == (6, {1})
        async with boards._rooms().borrow("b") as driver:
            assert {lamport for _, lamport in driver.room.board.doc.entities.values()} == {1}


async def test_only_what_is_posted_while_authors_show_is_attributed_and_a_retry_keeps_its_ids():
    async with site() as boards, boards.open("b", Identity("o", "owner")) as owner:
        await owner.configure(show_authors=False)
        [hidden] = ids(await boards.post(sticker("a"), key="k"))
        await owner.configure(show_authors=True)
        assert ids(await boards.post(sticker("a"), key="k")) == [hidden]
        [shown, _] = ids(await boards.post(sticker("b"), edit(hidden, "a2")))

        await owner.synced()
        assert [revision.author for revision in await owner.history(hidden, "text")] == [None] * 2
        assert owner.author(hidden) is None
        assert owner.author(shown) is not None


async def test_another_board_is_served_between_the_slices_of_a_long_request(monkeypatch):
    monkeypatch.setattr("dotboard.server.http.operations.SLICE_S", -1)
    async with site() as boards:
        await boards.create_board("Quiet", id="quiet", mode="open")
        async with boards.open("quiet", Identity("q")) as quiet, aclosing(boards.changes("b")) as b:
            posting = asyncio.create_task(boards.post(*[sticker("a")] * 500))
            await anext(b)
            quiet.do(ops.CreateAction("Meanwhile"))
            await quiet.synced()

            assert 0 < len(await texts(boards)) < 500
            assert len(ids(await posting)) == 500


async def test_a_removal_of_very_many_pieces_is_done_in_parts_and_once(monkeypatch):
    sizes = []

    def validate(context, params):
        if context.identity.user == "ann":
            sizes.append(params.remove)

    async with site(validate=validate) as boards, boards.open("b", Identity("bob")) as bob:
        id = bob.do(ops.CreateSticker("a", bob.place("stop"))).id
        bob.do(ops.Splice(id, "notes", 0, 0, "ab" * 2_100))
        await bob.synced()
        for at in range(2_100):
            bob.do(ops.Splice(id, "notes", at, 1, ""))
        await bob.synced()
        request = notes(id, start=1, remove=2_099, insert="c"), notes(id, start=0, remove=1)
        headers = {"If-Match": str(bob.seq), "key": "k"}

        with monkeypatch.context() as patch:
            patch.setattr("dotboard.server.http.deltas.MAX_RANGES", 10_000)
            whole = await boards.post(request[0], **{"If-Match": str(bob.seq)})
            assert why(whole) == (422, "too_large")
        first = ids(await boards.post(*request, **headers))

        assert ids(await boards.post(*request, **headers)) == first
        assert (await view_of(boards)).entities[id].values["notes"] == "c"
        assert sizes == [800, 800, 499, 1]


@pytest.mark.parametrize("slice_s", [0, 1])
async def test_an_atomic_request_names_what_it_makes_and_applies_once(monkeypatch, slice_s):
    monkeypatch.setattr("dotboard.server.http.operations.SLICE_S", slice_s)
    operations = [
        sticker("b"),
        sticker("a", before="$0"),
        {"op": "EditText", "id": "$1", "text": "$0"},
        {"op": "Create", "kind": "comment", "values": {"on": "$0", "text": "$1"}},
        {"op": "Vote", "target": "$0"},
    ]
    async with site(authorize=lambda *_: True) as boards:
        made = ids(await boards.post(*operations, atomic=True, key="k"))

        assert ids(await boards.post(*operations, atomic=True, key="k")) == made
        assert await texts(boards) == ["$0", "b"]
        view = await view_of(boards)
        assert dict(view.entities[made[3]].values) == {"on": made[0], "text": "$1"}
        assert view.stickers[made[0]].votes == 1


async def test_an_atomic_request_does_nothing_if_one_operation_is_refused():
    async with site() as boards:
        missing = {"op": "Delete", "id": "$2"}
        response = await boards.post(sticker("a"), missing, sticker("b"), atomic=True)

        assert why(response) == (422, "unknown_target")
        reasons = [result["reason"] for result in response.json()["results"]]
        assert reasons == ["transaction", "unknown_target", "transaction"]
        assert await texts(boards) == []
