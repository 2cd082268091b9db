import asyncio
import json
import re
from importlib.metadata import version

import pytest

from dotboard import client
from dotboard.crdt.operations.base import OPERATIONS
from dotboard.server import BoardServer, Identity
from tests.browser.edge_vectors import as_javascript_has_it
from tests.browser.node import ROOT, bound, dev_file, program, run
from tests.browser.vectors import operations_used, vectors
from tests.live import serving

NODE_TESTS = sorted(path.name for path in (ROOT / "tests/browser").glob("*.test.js"))
CONFORMANCE = ["conformance.test.js", "text-conformance.test.js"]


def test_the_vectors_use_every_operation():
    assert operations_used() == set(OPERATIONS)


def test_javascript_gives_pythons_results(tmp_path):
    node, path = program("node"), tmp_path / "vectors.json"
    path.write_text(json.dumps(vectors(), default=as_javascript_has_it))

    files = [f"tests/browser/{name}" for name in CONFORMANCE]
    run(node, "--test", *files, DOTBOARD_VECTORS=str(path))


@pytest.mark.parametrize("name", [n for n in NODE_TESTS if n not in CONFORMANCE])
def test_under_node(name):
    run(program("node"), "--test", f"tests/browser/{name}")


def test_the_board_has_pythons_verbs():
    script = """
        import { Board } from "./packages/web/static/dotboard.js";
        import { membersOf } from "./tests/browser/doubles.js";
        console.log(Object.keys(membersOf(Board)).join(" "));
    """
    members = run(program("node"), "--input-type=module", "--eval", script)
    javascript = set(re.sub("([A-Z])", r"_\1", members).lower().split())
    python = {name for name in vars(client.Board) if not name.startswith("_")}

    assert python - javascript == {"events", "saved"}
    assert javascript - python == {
        *("constructor", "subscribe", "close", "begin_undo_step"),
        *("now_ms", "secret", "unsent", "why_not"),
        *("roles", "leads", "is_read_only", "reading_roles", "can_command"),
    }


@pytest.mark.parametrize("storage", ["none", "a file"])
async def test_the_newest_node_works_with_its_own_websocket_and_storage(storage, tmp_path):
    flags = [f"--localstorage-file={tmp_path / 'storage'}"] if storage == "a file" else []
    script = """
        import { connect, forget, ops } from "./packages/web/static/dotboard.js";
        const board = await connect(process.env.LINK);
        board.do(ops.CreateAction("From Node.js"));
        await board.synced();
        board.close();
        await forget(process.env.LINK);
    """
    command = [bound("node"), *flags, "--input-type=module", "--eval", script]
    async with serving(server := BoardServer("memory://")) as url:
        info = await server.create_board("Sprint 12", mode="open")
        link = f"{url}/boards/{info.id}#{info.invites['participant']}"

        await asyncio.to_thread(run, *command, LINK=link)

        async with server.open(info.id, Identity("bo")) as board:
            assert [action.text for action in board.view().actions.values()] == ["From Node.js"]


@pytest.mark.parametrize("typescript", ["newest", "oldest"])
def test_the_npm_package_imports_and_has_types(typescript, tmp_path):
    npm, tsc = program("npm"), dev_file(".bin/tsc")
    tsc = bound("tsc") if typescript == "oldest" else tsc
    run(npm, "pack", "--pack-destination", tmp_path)
    [tarball] = tmp_path.glob(f"dotboard-{version('dotboard')}.tgz")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    run(npm, "install", "--offline", "--no-audit", tarball, cwd=tmp_path)
    (tmp_path / "app.ts").write_text("""
        import { connect, newActor, ops, perform, Replica } from "dotboard";
        import type { Board, Entity, OwnOperation, Sticker, View } from "dotboard";
        export async function first(): Promise<Sticker | undefined> {
          const board = await connect("/boards/b");
          // @ts-expect-error: a place is not a column's id
          ops.CreateSticker("text", "stop");
          const { id } = board.do(ops.CreateSticker("text", board.place("stop")));
          return board.view().stickers.get(id);
        }
        export const words = ({ columns }: View) =>
          columns.get("stop")?.map((item) => (item.kind === "group" ? item.title : item.text));
        export async function cards(): Promise<readonly Entity[] | undefined> {
          // @ts-expect-error: a token is a string, or a function that gives one
          connect("/boards/b", { token: () => 7 });
          const board: Board<Entity> = await connect("/boards/b", { token: async () => "t" });
          // @ts-expect-error: only some events have a size
          board.subscribe((event) => event.value.size);
          board.subscribe((event) => event.kind === "schema" && event.value.kinds.card.fields);
          // @ts-expect-error: a value is not `any`
          board.view().entities.get("a:1")?.values.title.length;
          return board.view().columns.get("todo");
        }
        const add: OwnOperation = (state, text: string, clock) =>
          perform(state, ops.CreateAction(`${text} ${state.view().actions.size}`), clock);
        const replica = new Replica(newActor());
        const { id } = replica.do(add, { argument: "Number" });
        console.log(replica.view().actions.get(id)?.text);
    """)

    run(tsc, "--strict", "--module", "nodenext", "--target", "es2022", "app.ts", cwd=tmp_path)

    assert run(program("node"), "app.js", cwd=tmp_path) == "Number 0\n"
