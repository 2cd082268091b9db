"""What is promised is what docs/reference.md shows. The page and the code must agree."""

import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest
import typer

import dotboard
from dotboard.cli.app import app

REFERENCE = (Path(__file__).parents[2] / "docs/reference.md").read_text(encoding="utf-8")
MODULES = [
    import_module(f"dotboard.{found.name}")
    for found in pkgutil.iter_modules(dotboard.__path__)
    if found.ispkg
]
PACKAGES = {m.__name__.removeprefix("dotboard."): m for m in MODULES if vars(m).get("__all__")}
NOT_OURS = {"ValueError", "replica"}
"""Python's own names, and the variables of examples."""


def section(title):
    return REFERENCE.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def rows(title):
    """Each row of a section's table: the first word of its first cell, and the other cells."""
    return dict(re.findall(r"^\| `(\w+)[^|]*\|(.*)$", section(title), flags=re.M))


def names_in(text):
    """The name that each piece of code starts with, as `do` in `do(params)`."""
    return {re.match(r"\w*", code)[0] for code in re.findall(r"`([^`]+)`", text)}


def text_about(package):
    return section(f"`dotboard.{package}`") or rows("The other packages")[package]


def members(package):
    """The attributes, fields and constructor arguments of the classes that a package exports."""
    kinds = filter(inspect.isclass, (getattr(package, name) for name in package.__all__))
    return {
        name
        for kind in kinds
        for base in kind.__mro__
        for name in (
            *vars(base),
            *inspect.get_annotations(base),
            *inspect.signature(base.__init__).parameters,
        )
    }


@pytest.mark.parametrize("package", PACKAGES)
def test_every_name_that_a_package_exports_is_shown(package):
    assert set(PACKAGES[package].__all__) - names_in(text_about(package)) == set()


@pytest.mark.parametrize("package", ["crdt", *rows("The other packages")])
def test_every_name_that_is_shown_exists(package):
    exported = {name for module in PACKAGES.values() for name in module.__all__}
    known = exported | members(PACKAGES[package]) | NOT_OURS

    assert names_in(text_about(package)) - known == set()


def test_the_commands_and_their_options_are_those_that_are_shown():
    group = typer.main.get_command(app)
    context = typer.Context(group)

    def options(name):
        params = group.get_command(context, name).params
        return {flag for p in params for flag in p.opts + p.secondary_opts if flag[:2] == "--"}

    shown = {
        name: set(re.findall(r"--[\w-]+", cells.partition("|")[0]))
        for name, cells in rows("Commands").items()
        if name != "dotboard"
    }

    assert shown == {name: options(name) for name in group.list_commands(context)}
