"""Import another release of dotboard beside this one, to compare them in one run.

mkdir old && git archive 58acadf packages | tar -x -C old
"""

import importlib
import importlib.util
import sys
from pathlib import Path

_RUN_RELEASE = """
import runpy, sys
from benchmarks.other_release import module_of
module_of(sys.argv.pop(1), "errors")
runpy.run_module("other_dotboard", run_name="__main__")"""


def module_of(folder, name):
    """The module `dotboard.NAME` of the checkout in `folder`."""
    if "other_dotboard" not in sys.modules:
        source = Path(folder, "packages", "__init__.py")
        spec = importlib.util.spec_from_file_location("other_dotboard", source)
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
    return importlib.import_module(f"other_dotboard.{name}")


def command_of(folder):
    """What `python -m dotboard` is for the checkout in `folder`. Run it in this repository."""
    return [sys.executable, "-c", _RUN_RELEASE, folder]
