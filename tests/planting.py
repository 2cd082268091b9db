"""Puts a mistake into the real code for the length of a test, to show that a check can fail.

    with wrapped("dotboard.crdt", "compact", lambda compact, state: State()):
        ...
    with planted("dotboard.crdt", "reverse=True", "reverse=False"):
        ...

`wrapped` needs only a function's name, so it survives most refactorings. Use it in `make test`.
`planted` can change any line, and goes stale when that line changes. Use it in `tests/faults`.
Both search a whole package, so a fault survives a move to another file. Nothing is written to disk.
"""

import ast
import importlib
import inspect
import pkgutil
import re
import sys
from contextlib import ExitStack, contextmanager
from types import CodeType
from unittest.mock import patch


class StalePlant(Exception):
    """The code has changed, and the fault must be written again for it."""


@contextmanager
def wrapped(where, name, fault):
    """Each call of `name`, such as `merge` or `Room.step`, becomes `fault(sound, *arguments)`."""
    outer, _, method = name.partition(".")
    exported = vars(importlib.import_module(where)).get(outer)
    found = [exported] if exported else _definitions(where, outer)
    if len(found) != 1 or (method and not hasattr(found[0], method)):
        raise StalePlant(f"{where} does not define {name} exactly once")
    sound = getattr(found[0], method) if method else found[0]
    importers = [m for key, m in sys.modules.items() if key.startswith(("dotboard", "tests"))]
    holders = found if method else [m for m in importers if vars(m).get(name) is sound]

    def faulty(*arguments, **named):
        return fault(sound, *arguments, **named)

    with ExitStack() as stack:
        for holder in holders:
            stack.enter_context(patch.object(holder, method or name, faulty))
        yield


@contextmanager
def planted(where, old, new):
    """`where` names a module or a package, in whose functions `old` stands exactly once.

    White space does not count. The function's code is swapped in place, so every module that has
    imported the function runs the mistake.
    """
    pattern = re.compile(r"\s+".join(map(re.escape, old.split())))
    found = [
        (module, match) for module in _modules(where) for match in pattern.finditer(_source(module))
    ]
    if len(found) != 1:
        raise StalePlant(f"{old!r} stands {len(found)} times in {where}, not once")
    [(module, match)] = found
    source = match.string
    path = _path_to_function(ast.parse(source), source.count("\n", 0, match.start()) + 1)
    if not path:
        raise StalePlant(f"{old!r} is not inside a function of {module.__name__}")

    function = _function(module, path)
    sound = function.__code__
    faulty = source[: match.start()] + new + source[match.end() :]
    code = compile(faulty, module.__file__, "exec", dont_inherit=True)
    for name in path:
        code = [c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name][-1]
    function.__code__ = code
    try:
        yield
    finally:
        function.__code__ = sound


def _definitions(where, name):
    named = ((module, vars(module).get(name)) for module in _modules(where))
    return [found for module, found in named if getattr(found, "__module__", "") == module.__name__]


def _modules(name):
    root = importlib.import_module(name)
    below = pkgutil.walk_packages(getattr(root, "__path__", []), f"{name}.")
    return [root, *(importlib.import_module(module.name) for module in below)]


def _source(module):
    with open(module.__file__, encoding="utf-8") as file:
        return file.read()


def _path_to_function(scope, line):
    """The names that lead from a module, through classes, to the function around a line."""
    for node in scope.body:
        if node.lineno <= line <= node.end_lineno:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                return [node.name]
            if isinstance(node, ast.ClassDef) and (inner := _path_to_function(node, line)):
                return [node.name, *inner]
    return []


def _function(holder, path):
    for name in path:
        holder = vars(holder)[name]
    for wrapper in ("fget", "func", "__func__"):  # property, cached_property, classmethod
        holder = getattr(holder, wrapper, holder)
    return inspect.unwrap(holder)
