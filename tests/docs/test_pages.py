"""Every page's code runs, and every link in it leads somewhere."""

import ast
import inspect
import json
import re
import subprocess
import sys
import types
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.live import ServerProcess, new_board

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob(".claude/**/*.md")])
SERVED = "127.0.0.1:8000"


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def examples(page):
    return [token for token in tokens(page) if token.type == "fence" and token.info == "python"]


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name)
async def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    with ExitStack() as stack:
        address = SERVED
        if any(SERVED in example.content for example in examples(page)):
            store = "sqlite:///dotboard.db"
            Path("board.json").write_text(json.dumps(new_board(store, "--id", "sprint-12")))
            address = f"127.0.0.1:{stack.enter_context(ServerProcess(store)).port}"
        for example in tokens(page):
            if example.info == "sh" and example.content.startswith("dotboard types "):
                # The examples after it import what it writes.
                subprocess.run([sys.executable, "-m", *example.content.split()], check=True)
                monkeypatch.syspath_prepend(tmp_path)
            if example not in examples(page):
                continue
            source = "\n" * (example.map[0] + 1) + example.content.replace(SERVED, address)
            code = compile(source, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            if inspect.iscoroutine(result := eval(code, vars(module))):
                await result


def anchors(page):
    parsed = tokens(page)
    titles = [parsed[at + 1].content for at, t in enumerate(parsed) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    children = [child for token in tokens(page) for child in token.children or ()]
    targets = [child.attrs.get("href") or child.attrs.get("src") for child in children]
    return [target for target in targets if target and "://" not in target]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_of_a_page_lead_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_every_page_of_the_manual_is_linked_to():
    linked = {(p.parent / link.partition("#")[0]).resolve() for p in PAGES for link in links(p)}

    assert [name(page) for page in ROOT.glob("docs/**/*.md") if page not in linked] == []
