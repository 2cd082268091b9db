"""Make one small mistake at a time in the pure core, and see whether its tests notice.

    python -m benchmarks.mutation [--seconds N] [--resume FILE] [--package schema|crdt|text]

A mutant lives in the memory of a forked process, so no source file is written. It meets the tests
that reach its line, the likeliest to fail first. It is killed if one fails, hangs or runs out of
memory. Every other mutant is printed as a survivor, whether or not it changes any behaviour.
"""

import argparse
import gc
import importlib
import json
import os
import resource
import signal
import sys
import time
from collections import Counter, defaultdict
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType

import coverage
import pytest
from hypothesis import Phase, settings

from .mutants import mutants_of

ROOT = Path(__file__).resolve().parents[1]
TESTS = {
    "schema": [
        "tests/schema",
        "tests/crdt/test_names.py",
        "tests/gate/test_field_table.py",
        "tests/docs/test_tables.py::test_the_permission_table",
    ],
    "crdt": ["tests/crdt", "tests/gate/test_field_table.py", "tests/properties"],
    "text": ["tests/text"],
}
OPTIONS = ["--assert=plain", "-p", "no:cacheprovider", "--disable-plugin-autoload", "-qq", "-s"]
MEMORY_BYTES = 2**30


def in_session(paths, work):
    """Collect these tests, and give them to `work` by id in place of running them."""
    results = []

    class Plugin:
        def pytest_sessionstart(self):
            phases = [Phase.explicit, Phase.generate]  # to fail is enough: shrinking takes long
            settings.register_profile("mutation", settings.default, phases=phases)
            settings.load_profile("mutation")

        def pytest_runtestloop(self, session):
            if not session.testsfailed:
                results.append(work({item.nodeid: item for item in session.items}))
            return True

    pytest.main([*OPTIONS, "--disable-warnings", *paths], plugins=[Plugin()])
    [result] = results
    return result


def forget_results():
    """Or a cached function would run in the first test alone, and never as a mutant."""
    for name, module in list(sys.modules.items()):
        if name.startswith("dotboard.crdt"):
            for value in vars(module).values():
                if hasattr(value, "cache_clear"):
                    value.cache_clear()


def run(item):
    forget_results()
    item._initrequest()  # or it would keep the fixtures of its last run
    item.ihook.pytest_runtest_setup(item=item)
    item.runtest()
    item.ihook.pytest_runtest_teardown(item=item, nextitem=None)


def cpu_seconds():
    return time.process_time() + os.times().children_user


def trace(action):
    """How long this takes, and the lines that it reaches."""
    tracer = coverage.Coverage(data_file=None, include=[f"{ROOT}/packages/{p}/*" for p in TESTS])
    tracer.set_option("run:disable_warnings", ["no-data-collected"])
    with tracer.collect():
        began = cpu_seconds()
        action()
        seconds = cpu_seconds() - began
    data = tracer.get_data()
    files = {Path(file).relative_to(ROOT): data.lines(file) for file in data.measured_files()}
    return seconds, {f"{file}:{line}" for file, lines in files.items() for line in lines}


class Trials:
    def __init__(self, items, traces, at_import, seconds):
        self.items, self.traces, self.at_import, self.seconds = items, traces, at_import, seconds
        self.kills = defaultdict(Counter)
        self.functions = defaultdict(list)
        for function in gc.get_objects():
            if type(function) is FunctionType and function.__closure__ is None:
                self.functions[Path(function.__code__.co_filename).resolve()].append(function)
        gc.freeze()

    def verdict(self, mutant):
        """The step that killed it, or else "survived"."""
        reader, writer = os.pipe()
        if not (child := os.fork()):
            try:
                self._try(mutant, os.fdopen(writer, "w", buffering=1))
            finally:
                os._exit(0)
        os.close(writer)
        with os.fdopen(reader) as progress:
            last = progress.read().splitlines()[-1]
        if os.WIFSIGNALED(os.waitpid(child, 0)[1]):
            return f"timeout in {last}"
        for place in (mutant.path, mutant.path.parent):
            self.kills[place][last] += 1
        return last

    def _try(self, mutant, progress):
        def begin(step, seconds):
            print(step, file=progress)
            signal.setitimer(signal.ITIMER_PROF, seconds)

        def run_all(items, tests):
            stop = cpu_seconds() + self.seconds
            for test in tests:
                if cpu_seconds() < stop:
                    begin(test, 1 + 3 * self.traces[test][0])
                    run(items[test])

        begin("import", 10)
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        code = mutant.compile(ROOT)
        patched = mutant.in_function and not mutant.lines & self.at_import
        # A schema keeps what it has worked out, so a patched function might never run again.
        patched = patched and mutant.package != "schema" and self._patch(mutant, code)
        paths = TESTS[mutant.package]
        tests = [test for test in self.items if test.startswith(tuple(paths))]
        tests.sort(key=lambda test: self._cost(test, mutant))
        if patched:
            run_all(self.items, [test for test in tests if mutant.lines & self.traces[test][1]])
        else:
            _import_afresh(mutant, code)
            file = tests[0].partition("::")[0]  # often enough, and quick to collect
            first = [test for test in tests[:100] if test.startswith(file)]
            in_session([file], lambda items: run_all(items, first))
            begin("import", 10)
            in_session(paths, lambda items: run_all(items, tests))
        begin("survived", 0)

    def _cost(self, test, mutant):
        promise = 1 + 30 * self.kills[mutant.path][test] + self.kills[mutant.path.parent][test]
        seconds, lines = self.traces[test]
        return (seconds + 0.002) / promise / (10 if mutant.lines & lines else 1)

    def _patch(self, mutant, module):
        """Swap the code of the loaded function, which is far quicker than importing anew."""
        codes = {(code.co_qualname, code.co_firstlineno): code for code in _nested(module)}
        for function in self.functions[ROOT / mutant.path]:
            key = function.__code__.co_qualname, function.__code__.co_firstlineno
            if key[1] == mutant.in_function and not codes[key].co_freevars:
                function.__code__ = codes[key]
                return True
        return False


def _nested(code):
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _import_afresh(mutant, code):
    def get_code(loader, name):
        return code if Path(loader.path).resolve() == ROOT / mutant.path else plain(loader, name)

    plain, SourceFileLoader.get_code = SourceFileLoader.get_code, get_code
    for name in [name for name in sys.modules if name.split(".")[0] in ("dotboard", "tests")]:
        del sys.modules[name]
    importlib.import_module(f"dotboard.{mutant.package}")


def measure(items, at_import, options):
    traces, verdicts = {}, {}
    if options.resume and options.resume.exists():
        traces, verdicts = json.loads(options.resume.read_text())
    traces = {test: (seconds, set(lines)) for test, (seconds, lines) in traces.items()}
    for test, item in items.items():
        traces[test] = traces.get(test) or trace(lambda item=item: run(item))
    trials = Trials(items, traces, at_import, options.seconds)

    try:
        for package in options.package or TESTS:
            files = sorted((ROOT / "packages" / package).rglob("*.py"))
            mutants = [mutant for file in files for mutant in mutants_of(file, ROOT)]
            for control in {bool(m.in_function): m.harmless() for m in mutants}.values():
                if (verdict := trials.verdict(control)) != "survived":
                    raise SystemExit(f"code that was not changed fails: {verdict}")
            for mutant in mutants:
                if verdicts.get(str(mutant), "survived") == "survived":
                    verdicts[str(mutant)] = trials.verdict(mutant)
                if verdicts[str(mutant)] == "survived":
                    print(mutant, flush=True)
            ends = Counter(verdicts[str(mutant)].split()[0] for mutant in mutants)
            killed = len(mutants) - ends["survived"]
            share = f"{killed / len(mutants):.1%}, {ends['timeout']} by timeout"
            print(f"{package}: {killed} of {len(mutants)} killed ({share})", flush=True)
    finally:
        if options.resume:
            options.resume.write_text(json.dumps([traces, verdicts], default=sorted))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--seconds",
        type=float,
        default=float("inf"),
        help="start no more tests after this much CPU time, and count the mutant as a survivor",
    )
    parser.add_argument(
        "--resume",
        type=Path,
        help="keep the results here, to try only the survivors again once tests have been added",
    )
    parser.add_argument("--package", action="append", choices=TESTS, help="only this package")
    options = parser.parse_args()
    modules = ["dotboard.crdt", "dotboard.text.parser"]
    _, at_import = trace(lambda: [importlib.import_module(name) for name in modules])
    paths = [path for package in options.package or TESTS for path in TESTS[package]]
    in_session(paths, lambda items: measure(items, at_import, options))


if __name__ == "__main__":
    main()
