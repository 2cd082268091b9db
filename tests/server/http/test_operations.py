"""`POST /boards/ID/ops`."""

import asyncio
from contextlib import asynccontextmanager

import httpx
import pytest

from dotboard.crdt import ops
from dotboard.crdt.doc import Doc
from dotboard.crdt.dots import actor_of
from dotboard.server import BoardServer, Deny, Identity, Limits, TryLater


def authenticate(request, board_id, token):
    return (token and Identity(token, "viewer" if token == "vic" else "participant")) or None


@asynccontextmanager
async def site(store="memory://", mode="open", **options):
    """A server with the board "b", and `post(*operations)`, by default as Ann."""
    async with (
        BoardServer(store, authenticate=authenticate, **options) as boards,
        httpx.AsyncClient(transport=httpx.ASGITransport(boards), base_url="http://x") as http,
    ):
        if not await boards.list_boards():
            await boards.create_board("Team", id="b", mode=mode)

        async def post(*operations, user="ann", key=None, **headers):
            headers["Authorization"] = f"Bearer {user}"
            headers |= {} if key is None else {"Idempotency-Key": key}
            return await http.post("/boards/b/ops", json={"ops": operations}, headers=headers)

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
        ids(await boards.post({"op": "EditText", "id": a, "text": "blind"}))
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

    async with site() as boards, boards.open("b", Identity("bob")) as bob:
        [id] = ids(await boards.post(sticker("a")))
        request = splice(0, 0, "🙂 Hello"), sticker("b"), splice(2, 1, ""), splice(2, 0, "Oh h")
        typed, written, *_ = first = ids(await boards.post(*request, key="k"))
        assert ids(await boards.post(*request, key="k")) == first
        assert actor_of(typed) != actor_of(written)
        assert why(await boards.post(splice(99, 0, "x"))) == (422, "invalid_shape")

        await bob.synced()
        bob.do(ops.Splice(id, "notes", 10, 0, "!"))
        await bob.synced()
        ids(await boards.post(splice(0, 2, ""), splice(9, 0, "x" * 20_000)))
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
        (sticker("a", near="a:1"), "ops[1].place is an object, so it must be a place"),
        ({"op": "EditText", "id": "a:1", "text": "", "replacing": "a"}, "a list of variants"),
        ({"op": "Together", "parts": [{"op": "Together", "parts": []}]}, "inside another"),
        ({"op": "Together", "parts": [{"op": "Vote"}]}, "ops[1].parts[0].target is missing"),
        ({"op": "Together", "parts": []}, "ops[1].parts must be a list of one or more"),
        ({"op": ["Delete"]}, "ops[1] must be an object whose op is one of"),
        ({"op": "Write", "id": "a:1", "values": []}, "ops[1].values must be an object"),
        ({"op": "Write", "id": "a:1", "values": {"at": {}}}, "ops[1].values.at is an object"),
        (sticker("a", after="a:1", before="a:2"), "must be a place"),
        (sticker("a") | {"replacing": []}, "ops[1].replacing is not known"),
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
                    assert response.status_code in (200, 400, 422), (kind, name, value)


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
