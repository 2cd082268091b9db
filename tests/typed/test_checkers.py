"""The generated code under the real mypy, tsc, ruff and Biome, and at run time.

Each checker runs once. It must complain about just the lines that are marked as wrong.
"""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from dotboard.cli.app import app
from tests.browser.node import ROOT, bound, dev_file, program, run
from tests.typed.board_types import AWKWARD, OPTIONS, PLANNER

RIGHT_PY = """
import json
from datetime import UTC, date, datetime
from pathlib import Path
from typing import assert_type, get_args

from awkward import Date, None_, NoneFor, NoneMood, NoneMoodOption
from planner import Card, CardPriority, Label, List

from dotboard.crdt import Replica, ops
from dotboard.schema import Schema
from dotboard.typed import FileInfo

board = Replica("ann", schema=Schema.from_json(Path("planner.json").read_bytes()))
soon = board.do(List.create(name="Soon", place=board.place("todo"))).id
bug, ui = (board.do(Label.create(name=name)).id for name in ("bug", "ui"))
id = board.do(Card.create(title="Ship", place=board.place(soon), labels=[bug], points=2)).id
noon = datetime(2027, 3, 1, 12, tzinfo=UTC)
board.do(Card.write(id, due=noon.date(), seen=noon, priority="high", at=(1, 2), style={"a": [1]}))
board.do(ops.Together([Card.add(id, "labels", ui), Card.remove(id, "labels", bug)]))
board.do(Card.add(id, "days", date(2027, 3, 2)))
board.do(Card.increment(id, "likes"))
board.do(Card.splice(id, "notes", 0, insert="Hello"))
board.do(Card.write(id, cover=(file := FileInfo("a.png", "image/png", 1, "0" * 64, None))))

view = board.view()
card = Card.get(view, id)
assert assert_type(card.due, date | None) == date(2027, 3, 1)
assert assert_type(card.priority, CardPriority) == "high"
assert assert_type(card.days, tuple[date, ...]) == (date(2027, 3, 2),)
assert (card.labels, card.likes, card.notes, card.seen) == ((ui,), 1, "Hello", noon)
assert assert_type(card.cover, FileInfo | None) == file
assert assert_type(Card.all(view), list[Card]) == [card]
assert (Card.among(view.children(soon)), List.among(view.children(soon))) == ([card], [])
assert assert_type(Card.find(view, soon), Card | None) is None

odd = Replica("ann", schema=Schema.from_json(Path("awkward.json").read_bytes()))
made = odd.do(None_.create(from_="a", id_="b", due_date="c", mood='say "hi"', kind="d")).id
odd.do(None_.write(made, self_="e", cls="f", str_="g", id_="h"))
odd.do(None_.add(made, "for", "it's"))
odd.do(None_.increment(made, "up-votes", 2))
odd.do(NoneMood.create())
odd.do(Date.create(day=date.min))
none = None_.get(odd.view(), made)
assert (none.id, none.id_, none.from_, none.due_date, none.kind) == (made, "h", "a", "c", "d")
assert (none.self_, none.cls, none.str_, none.get_, none.list) == ("e", "f", "g", "get", "list")
assert (none.for_, none.up_votes, none.entity.values["from"]) == (("it's",), 2, "a")
assert get_args(NoneFor) == get_args(NoneMoodOption)
print(json.dumps(get_args(NoneFor)))
"""

WRONG_PY = """
import planner
from planner import Card, Label, List
from right import board, card, id

place = board.place("todo")
planner.Crad.create(title="Ship", place=place)  # wrong: "Crad"
Card.write(id, titel="Ship")  # wrong: "titel"
card.deu  # wrong: "deu"
Card.write(id, due="tomorrow")  # wrong: "date | None"
Card.write(id, priority="urgent")  # wrong: 'urgent'
Card.create(place=place)  # wrong: Missing named argument "title"
Card.write(id, title=None)  # wrong: "None"
card.due.year  # wrong: "None"
card.title = "Ship"  # wrong: read-only
Card.create(title="Ship", place=place, labels="bug")  # wrong: "labels"
Card.create(title="Ship", place=place, notes="Hello")  # wrong: "notes"
Card.write(id, cover=b"bytes")  # wrong: "FileInfo | None"
Card.write(id, likes=1)  # wrong: "likes"
Card.add(id, "days", "tomorrow")  # wrong: "add"
Card.increment(id, "size")  # wrong: 'size'
Card.splice(id, "title", 0)  # wrong: 'title'
List.increment(id, "name")  # wrong: "increment"
Label.write(id, name="fixed")  # wrong: "write"
"""

RIGHT_TS = """
import { ops, Replica } from "dotboard";
import { Date_, None, type NoneFor, NoneMood } from "./awkward.js";
import { Card, type CardPriority, Label, List } from "./planner.js";
import { AWKWARD, PLANNER } from "./schemas.js";

function same<T>(found: T, expected: NoInfer<T>) {
  if (JSON.stringify(found) !== JSON.stringify(expected)) throw new Error(JSON.stringify(found));
}

export const board = new Replica("ann", { schema: PLANNER });
const soon = board.do(List.create({ name: "Soon", place: board.place("todo") })).id;
const [bug, ui] = ["bug", "ui"].map((name) => board.do(Label.create({ name })).id);
const place = board.place(soon);
const creation = Card.create({ title: "Ship", place, labels: [bug], due: undefined });
export const { id } = board.do(creation);
board.do(Card.write(id, { due: "2027-03-01", priority: "high", at: [1, 2], style: { a: [1] } }));
board.do(ops.Together([Card.add(id, "labels", ui), Card.remove(id, "labels", bug)]));
board.do(Card.increment(id, "likes"));
board.do(Card.splice(id, "notes", 0, 0, "Hello"));
const cover = { name: "a.png", type: "image/png", size: 1, digest: "0".repeat(64), id: null };
board.do(Card.write(id, { cover }));

const view = board.view();
export const card = Card.get(view, id);
same<string | null>(card.due, "2027-03-01");
same<number | undefined>(card.cover?.size, 1);
same<CardPriority>(card.priority, "high");
same([card.labels, card.likes, card.notes, card.at], [[ui], 1, "Hello", [1, 2]]);
same([Card.all(view)[0] === card, Card.all(view) === Card.all(board.view())], [true, true]);
same(Label.all(view).map((label) => label.name), ["bug", "ui"]);
same([Card.among(view.children(soon)), List.among(view.children(soon))], [[card], []]);
same([Card.find(view, soon), Card.find(view, null)], [undefined, undefined]);
for (const [other, says] of [[soon, "kind list, not card"], ["bo:1", "no live card 'bo:1'"]]) {
  try {
    same(Card.get(view, other), undefined as never);
  } catch (error) {
    same((error as Error).message.endsWith(says), true);
  }
}

const odd = new Replica("ann", { schema: AWKWARD });
const made = odd.do(None.create({ from: "a", id: "b", "due-date": "c", mood: 'say "hi"' })).id;
odd.do(None.write(made, { constructor: "d", entity: "e" }));
const options: NoneFor[] = OPTIONS;
for (const option of options) odd.do(None.add(made, "for", option));
odd.do(None.increment(made, "up-votes", 2));
odd.do(NoneMood.create({}));
odd.do(Date_.create({ day: "2027-03-01" }));
const none = None.get(odd.view(), made);
same([none.id, none.id_, none.from, none["due-date"]], [made, "b", "a", "c"]);
same([none.constructor, none.toString], ["d", "toString"]);
same([none.entity_, none.entity.kind], ["e", "none"]);
console.log(none.for.length, none["up-votes"]);
""".replace("OPTIONS", json.dumps(OPTIONS))

WRONG_TS = """
import type { Board } from "dotboard";
import { useBoard, useChildren, useEntity, usePeople, useReferring } from "dotboard/react";
import * as planner from "./planner.js";
import { Card, Label, List } from "./planner.js";
import { board, card, id } from "./right.js";

const place = board.place("todo");
planner.Crad.create({ title: "Ship", place }); // wrong: 'Crad'
Card.write(id, { titel: "Ship" }); // wrong: 'titel'
card.deu; // wrong: 'deu'
Card.write(id, { due: new Date() }); // wrong: 'Date'
Card.write(id, { priority: "urgent" }); // wrong: "urgent"
Card.create({ place }); // wrong: 'title' is missing
Card.write(id, { title: null }); // wrong: 'null'
card.due.length; // wrong: 'null'
card.title = "Ship"; // wrong: read-only
Card.create({ title: "Ship", place, labels: "bug" }); // wrong: 'string'
Card.create({ title: "Ship", place, notes: "Hello" }); // wrong: 'notes'
Card.write(id, { cover: "a.png" }); // wrong: 'string'
Card.write(id, { likes: 1 }); // wrong: 'likes'
Card.add(id, "days", 7); // wrong: 'number'
Card.increment(id, "size"); // wrong: "size"
Card.splice(id, "title", 0); // wrong: "title"
List.increment(id, "name"); // wrong: 'never'
Label.write(id, { name: "fixed" }); // wrong: 'never'

declare const live: Board;
useEntity(live, id, Card)?.deu; // wrong: 'Card'
useEntity(live, id, Card).due; // wrong: 'undefined'
useEntity(live, id)?.due; // wrong: 'Entity'
useBoard(live).entitys; // wrong: 'View<
useBoard(live, (board) => board.pending).length; // wrong: 'number'
useChildren(live, id, Card)[0].title; // wrong: 'string'
useReferring(live, id, "card")[0].title; // wrong: 'string'
usePeople(live)[0].nmae; // wrong: 'Person'
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, schemas = tmp_path_factory.mktemp("typed"), []
    for schema in (PLANNER, AWKWARD):
        stem = folder / schema.name
        stem.with_suffix(".json").write_text(schema.to_json(), "utf-8")
        command = ["types", f"{stem}.json", "--python", f"{stem}.py", "--typescript", f"{stem}.ts"]
        assert CliRunner().invoke(app, command).exit_code == 0
        schemas.append(f"export const {schema.name.upper()}: any = {schema.to_json()}")
    files = {"right.py": RIGHT_PY, "wrong.py": WRONG_PY, "right.ts": RIGHT_TS, "wrong.ts": WRONG_TS}
    files |= {"schemas.ts": "".join(schemas), "package.json": '{"type": "module"}'}
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    return folder


def assert_catches_just_the_mistakes(project, name, *command, **env):
    done = subprocess.run(
        command, cwd=project, env=os.environ | env, capture_output=True, text=True
    )
    errors = {}
    for file, line, message in re.findall(
        r"^(\S+?)[:(](\d+)\S* error(.*(?:\n .*)*)", done.stdout, re.M
    ):
        errors[file, int(line)] = errors.get((file, int(line)), "") + message
    lines = enumerate((project / name).read_text("utf-8").split("\n"), 1)
    marked = {(name, at): line.split(" wrong: ")[1] for at, line in lines if " wrong: " in line}

    assert errors.keys() == marked.keys(), done.stdout + done.stderr
    assert {place: errors[place] for place in marked if marked[place] not in errors[place]} == {}


def test_mypy_passes_the_right_program_and_catches_each_mistake(project, tmp_path):
    (tmp_path / "dotboard").symlink_to(ROOT / "packages")  # however the package is installed
    mypy = sys.executable, "-m", "mypy", "--strict", "wrong.py"

    assert_catches_just_the_mistakes(project, "wrong.py", *mypy, PYTHONPATH=str(tmp_path))


def test_the_right_python_program_runs(project):
    assert json.loads(run(sys.executable, "right.py", cwd=project)) == OPTIONS


def test_ruff_has_nothing_to_say(project):
    arguments = "--no-cache", "--config", ROOT / "pyproject.toml", "planner.py", "awkward.py"

    run(sys.executable, "-m", "ruff", "check", *arguments, cwd=project)
    run(sys.executable, "-m", "ruff", "format", "--check", *arguments, cwd=project)


@pytest.fixture(scope="module")
def installed(project):
    """The project with the npm package, as `npm pack` makes it."""
    package, tsc = project / "node_modules/dotboard", dev_file(".bin/tsc")
    shutil.copytree(ROOT / "packages/web/static", package / "packages/web/static")
    shutil.copy(ROOT / "package.json", package)
    emit = "--noEmit", "false", "--declaration", "--emitDeclarationOnly"
    run(tsc, *emit, "--outDir", package / "build/types")
    return project


@pytest.mark.parametrize("typescript", ["newest", "oldest"])
def test_tsc_catches_each_mistake_and_the_right_program_runs(typescript, installed):
    tsc = bound("tsc") if typescript == "oldest" else dev_file(".bin/tsc")
    flags = "--strict", "--module", "nodenext", "--target", "es2022", "--outDir", typescript
    flags += "--skipDefaultLibCheck", "--lib", "es2022,dom"

    assert_catches_just_the_mistakes(installed, "wrong.ts", tsc, *flags, "wrong.ts")

    assert run(program("node"), f"{typescript}/right.js", cwd=installed) == f"{len(OPTIONS)} 2\n"


def test_biome_has_nothing_to_say(project):
    biome = dev_file(".bin/biome")

    run(biome, "ci", "--error-on-warnings", "planner.ts", "awkward.ts", cwd=project)
