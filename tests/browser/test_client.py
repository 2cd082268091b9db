import json
import re
from importlib.metadata import version

from dotboard import client
from dotboard.crdt.performing import OPERATIONS
from tests.browser import rules
from tests.browser.node import dev_file, program, run
from tests.browser.vectors import operations_used, vectors


def test_the_browsers_rules_are_pythons():
    stale = "rules.js is stale: run `python -m tests.browser.rules`"
    assert rules.PATH.read_text(encoding="utf-8") == rules.rules_js(), stale


def test_the_vectors_use_every_operation():
    assert operations_used() == set(OPERATIONS)


def test_javascript_gives_pythons_results(tmp_path):
    node, path = program("node"), tmp_path / "vectors.json"
    path.write_text(json.dumps(vectors()))

    run(node, "--test", "tests/browser/conformance.test.js", DOTBOARD_VECTORS=str(path))


def test_the_client_keeps_its_outbox_and_its_connection():
    run(program("node"), "--test", "tests/browser/session.test.js")


def test_the_public_names_and_the_stored_format_are_as_promised():
    run(program("node"), "--test", "tests/browser/promises.test.js")


def test_the_board_has_pythons_verbs():
    script = """
        import { Board } from "./packages/web/static/dotboard.js";
        console.log(Object.getOwnPropertyNames(Board.prototype).join(" "));
    """
    members = run(program("node"), "--input-type=module", "--eval", script)
    javascript = set(re.sub("([A-Z])", r"_\1", members).lower().split())
    python = {name for name in vars(client.Board) if not name.startswith("_")}

    assert python - javascript == {"events", "saved"}
    assert javascript - python == {"constructor", "subscribe", "close"}


def test_the_npm_package_imports_and_has_types(tmp_path):
    npm, tsc = program("npm"), dev_file(".bin/tsc")
    run(npm, "pack", "--pack-destination", tmp_path)
    [tarball] = tmp_path.glob(f"dotboard-{version('dotboard')}.tgz")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    run(npm, "install", "--offline", "--no-audit", tarball, cwd=tmp_path)
    (tmp_path / "app.ts").write_text("""
        import { connect, ops, type Sticker } from "dotboard";
        export async function first(): Promise<Sticker | undefined> {
          const board = await connect("/boards/b");
          // @ts-expect-error: a place is not a column's id
          ops.CreateSticker("text", "stop");
          const { id } = board.do(ops.CreateSticker("text", board.place("stop")));
          return board.view().stickers.get(id);
        }
        console.log(ops.Delete("ann:1").op);
    """)

    run(tsc, "--strict", "--module", "nodenext", "--target", "es2022", "app.ts", cwd=tmp_path)

    assert run(program("node"), "app.js", cwd=tmp_path) == "Delete\n"
