"""Which of the JavaScript client's files may import which. Biome refuses circles of files."""

import re

from tests.browser.node import ROOT

CLIENT = ROOT / "packages/web/static/client"
LAYERS = ["crdt", "retro", "storage", "sync", "connection", "textarea"]


def imports():
    """Each import that runs, as the importing file and the imported one."""
    found = [
        (path.relative_to(CLIENT), (path.parent / target).resolve().relative_to(CLIENT))
        for path in CLIENT.rglob("*.js")
        for target in re.findall(r'from "([^"]+)";', path.read_text("utf-8"))
    ]
    assert found
    return found


def test_a_folder_imports_only_from_those_below_it():
    upward = [
        (source, target)
        for source, target in imports()
        if {source.parts[0], target.parts[0]} <= set(LAYERS)
        and LAYERS.index(source.parts[0]) < LAYERS.index(target.parts[0])
    ]

    assert upward == []


def test_nothing_but_the_react_entry_needs_a_package():
    found = [
        (path.name, target)
        for path in CLIENT.parent.rglob("*.js")
        for target in re.findall(r'from "([^.][^"]*|[^"]*/react\.js)";', path.read_text("utf-8"))
    ]

    assert found == [("react.js", "react")]


def test_only_anchors_and_the_textarea_know_a_particular_field_type():
    knowing = {
        source.as_posix()
        for source, target in imports()
        if target.parent.name in ("fields", "fugue") and target.name != "index.js"
        if source.parent.name not in ("fields", "fugue", "textarea")
    }

    assert knowing == {"crdt/anchors.js"}
