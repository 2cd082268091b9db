"""What is promised for good. surface.txt is today's, and surface-0.1.txt never changes."""

import re
from pathlib import Path

from tests.release import surface

ROOT = Path(__file__).parents[2]


def test_the_surface_is_the_pinned_one():
    pinned = surface.PATH.read_text(encoding="utf-8").splitlines()

    assert surface.surface() == pinned, "to add to it, run `python -m tests.release.surface`"


def by_name(lines):
    """Each line's name, and the items between its brackets."""
    found = {}
    for line in lines:
        name, _, rest = line.partition("(")
        listed = rest[:-1] if rest else ""
        name, *attributes = name.split(" .")
        if name.startswith("dotboard ") and " = " in name:  # a flag, with its default
            name, default = name.split(" = ")
            attributes = [f"default={default}"]
        found[name] = attributes + re.findall(r"(?:[^,(]|\([^=]*\))+", listed.replace(", ", ","))
    return found


def breaks(name, old, new):
    """Whether a call, or a message, that suits the old items could fail with the new."""
    if new is None:
        return True
    new = [item.removesuffix("=None") for item in new]  # None stands for the same default as before
    kept = [next((n for n in new if n in (item, item.split("=")[0])), None) for item in old]
    positional = old[: old.index("*")] if "*" in old else old
    is_moved = (
        name.startswith(("def", "async", "class"))
        and new[: len(positional)] != kept[: len(positional)]
    )
    return None in kept or is_moved


def test_all_that_release_0_1_promised_is_still_there():
    promised = surface.PATH.with_name("surface-0.1.txt").read_text(encoding="utf-8")
    today = by_name(surface.surface())

    old = by_name(promised.splitlines())

    assert [name for name, items in old.items() if breaks(name, items, today.get(name))] == []


def test_the_reference_has_every_public_name_and_every_flag():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    mentioned = set(re.findall(r"[\w-]+", reference))
    names = {name for package in surface.packages() for name in package.__all__}
    flags = set(re.findall(r" (--[\w-]+)", "\n".join(surface.commands())))

    assert (names | flags) - mentioned == set()
