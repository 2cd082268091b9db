"""`GET /openapi.json`, and the parameters that it describes."""

import asyncio
import json
import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from starlette.routing import Mount, Router

from dotboard.crdt import ops
from dotboard.schema import OPEN, Counter, Field, File, SetOf, Text
from dotboard.server import BoardServer
from tests.live import serving
from tests.server.http.scene import scene_of

ROOT = Path(__file__).parents[3]
LONG_RUN_S = os.environ.get("DOTBOARD_TEST_SCHEMATHESIS_S")
"""With this, Schemathesis runs all of its phases, for so many seconds."""
EFFORT = ["--max-time", LONG_RUN_S] if LONG_RUN_S else ["--phases=fuzzing", "--max-examples=10"]
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
STICKER = OPEN.kinds["sticker"]
MORE = {
    "file": Field(File(999), default=None),
    "likes": Field(Counter()),
    "tags": Field(SetOf(Text(9))),
}
TAKES_EVERY_OPERATION = replace(
    OPEN, kinds={**OPEN.kinds, "sticker": replace(STICKER, fields={**STICKER.fields, **MORE})}
)
CONFIGURATION = """
[dictionaries.seqs]
values = [2, 3]
[parameters]
"path.board" = "b"
"path.entity" = "{id}"
"path.file" = "{file}"
"query.entity" = "{id}"
"query.wait" = 0
"body.at" = {{ dictionary = "seqs", probability = 0.5 }}
"""


async def described(app, prefix=""):
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        return (await http.get(f"http://boards{prefix}/openapi.json")).raise_for_status().json()


def operations(document):
    return [
        (method, path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]


async def test_the_document_is_valid(boards):
    validator = pytest.importorskip("openapi_spec_validator")

    validator.validate(await described(boards))


async def test_the_document_explains_what_a_caller_could_not_guess(boards):
    schemas = (await described(boards))["components"]["schemas"]

    for model, key, says in [
        ("OperationsBody", "atomic", '"$0"'),
        ("Create", "values", '{"column": ID}'),
        ("Write", "replacing", "other people's texts stay"),
        ("Splice", "find", "exactly once"),
        ("Entity", "concurrent", "variants"),
        ("EntityPage", "next", "`after`"),
        ("Change", "verb", "`show`"),
        ("Result", "id", "the operation made"),
    ]:
        assert says in schemas[model]["properties"][key]["description"]
    assert "`reload`" in schemas["ChangePage"]["description"]


@pytest.mark.parametrize("everything", [True, False])
async def test_the_document_has_just_the_routes_that_are_served(everything):
    boards = BoardServer("memory://", page=everything, metrics=everything)
    served = {
        (method.lower(), route.path_format)
        for route in boards._router.routes
        for method in getattr(route, "methods", set()) - {"HEAD"}
        if route.include_in_schema
    }

    found = {(method, path) for method, path, _ in operations(await described(boards))}

    assert found == served
    assert (("get", "/metrics") in found) == (("get", "/") in found) == everything


async def test_the_document_names_the_prefix_that_the_server_is_mounted_under(boards):
    host = Router([Mount("/retro", boards)])

    assert (await described(host, "/retro"))["servers"] == [{"url": "/retro"}]


async def test_the_manual_has_every_route_with_its_parameters(boards):
    manual = (ROOT / "docs/spec/http.md").read_text(encoding="utf-8")

    for _, path, operation in operations(await described(boards)):
        assert path.replace("{board}", "ID").partition("{")[0] in manual
        for parameter in operation["parameters"]:
            shown = {"query": "{}=", "header": "{}", "path": ""}[parameter["in"]]
            assert shown.format(parameter["name"]) in manual, path


async def test_every_route_of_the_api_names_a_parameter_that_it_does_not_know(boards, http, retro):
    headers = {"Dotboard-Token": retro.invites["owner"], "Dotboard-Secret": "s" * 16}
    routes = [one for one in operations(await described(boards)) if "400" in one[2]["responses"]]

    for method, path, _ in routes:
        url = path.format(board="retro", entity="a:1", file="f")
        response = await http.request(method, f"{url}?colour=red", json={}, headers=headers)

        assert (response.status_code, response.json()["reason"]) == (400, "invalid_shape")
        assert "the parameter 'colour' is not known" in response.json()["message"]
    assert len(routes) > 10


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("view?at=-1", "at is not valid: it must be a sequence number"),
        ("view?at=2027-03-01T09:30:00", "at is not valid: it must be a sequence number"),
        ("view?at=1:2", "the parameter at is not valid"),
        ("view?at=99", "the board's log ends at 1"),
        ("changes?wait=nan", "the parameter wait is not valid"),
        ("changes?since=1", "this route takes after, wait, limit"),
        ("view?at=1&at=2", "the parameter at is given more than once"),
        ("view?board=other", "the parameter 'board' is not known: this route takes at"),
        ("view?secret=x", "the parameter 'secret' is not known"),
        ("export?format=pdf", "the parameter format is not valid"),
        ("history", "the parameter entity is missing"),
        ("history?entity=x", "the parameter entity is malformed"),
        ("search?limit=0", "the parameter limit is not valid"),
        ("entities?limit=501", "the parameter limit is not valid"),
        ("entities?after=7", "the parameter after is malformed"),
        ("entities?kind=cards", "the parameter kind must be one of card, "),
        ("entities?parent=", "the parameter parent is malformed"),
        ("entities?parent=Todo", "the parameter parent must be an id or one of todo, "),
        ("history?entity=a:1&field=titel", "no kind of this board has a field 'titel'"),
        ("entities/7", "the parameter entity is malformed"),
    ],
)
async def test_a_bad_parameter_is_named(kanban, path, cause):
    response = await kanban.http.get(path)

    assert response.status_code == 400
    assert cause in response.json()["message"]


async def test_an_unknown_key_of_a_place_among_values_is_named(kanban):
    values = {"title": "Ship it", "place": {"column": "todo", "behind": "a:1"}}
    body = {"ops": [{"op": "Create", "kind": "card", "values": values}]}

    for headers in ({}, {"If-Match": '"1"'}):
        response = await kanban.http.post("ops", json=body, headers=headers)
        assert "a place has the unknown key 'behind'" in response.json()["message"]


async def test_schemathesis_finds_no_server_error_and_no_answer_that_is_not_described(tmp_path):
    pytest.importorskip("jsonschema_rs", reason="Schemathesis is not installed")
    async with (
        scene_of(schema=TAKES_EVERY_OPERATION) as scene,
        serving(scene.boards, lifespan="off") as url,
    ):
        id = await scene.does(ops.CreateSticker("Ship it", scene.olga.place("todo")))
        await scene.does(ops.Move(id, scene.olga.place("done")))
        file = await scene.olga.upload(b"plan", name="plan.txt")
        (tmp_path / "schemathesis.toml").write_text(CONFIGURATION.format(id=id, file=file.id))
        command = [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"),
            *("--header", "Authorization: Bearer olga", "--checks", ",".join(CHECKS)),
            *("--seed", "1", *EFFORT, "--generation-database", "none"),
            *("--report", "har", "--report-har-path", "requests.har"),
        ]
        hooks = {
            "SCHEMATHESIS_HOOKS": "tests.server.http.schemathesis_hooks",
            "PYTHONPATH": str(ROOT),
        }
        env = {**hooks, "DOTBOARD_TEST_SERVER": url, "DOTBOARD_TEST_STICKER": id}
        ran = await asyncio.to_thread(
            subprocess.run, command, cwd=tmp_path, env=env, capture_output=True, text=True
        )
        document = await described(scene.boards)

    assert ran.returncode == 0, ran.stdout + ran.stderr
    print(ran.stdout)
    statuses = defaultdict(set)
    for entry in json.loads((tmp_path / "requests.har").read_bytes())["log"]["entries"]:
        path = urlsplit(entry["request"]["url"]).path.replace("%3A", ":")
        statuses[entry["request"]["method"].lower(), path].add(entry["response"]["status"])
    for method, path, _ in operations(document):
        if path.startswith(("/boards/", "/search")):
            reached = statuses[method, path.format(board="b", entity=id, file=file.id)]
            assert reached & {200, 201, 204, 422}, (method, path, reached)
