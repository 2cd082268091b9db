"""Finds Node.js and the packages of package.json, or skips."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def program(name):
    return shutil.which(name) or pytest.skip(f"no {name}: install Node.js 20 or later")


def dev_file(path):
    found = ROOT / "node_modules" / path
    return found if found.exists() else pytest.skip(f"no {path}: run `npm install`")


def bound(name):
    """The newest `node` or the oldest `tsc` that the client is for."""
    found = ROOT / "tests/browser/bounds/node_modules/.bin" / name
    return found if found.exists() else pytest.skip("run `npm install` in tests/browser/bounds")


def run(*command, cwd=ROOT, **env):
    done = subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    return done.stdout
