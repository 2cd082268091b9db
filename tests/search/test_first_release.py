"""Release 0.1 and this one share an index, as they do during a rolling upgrade."""

import os
import subprocess
import sys

import pytest

from dotboard.search import open_index
from tests.release.old_clients import install
from tests.search.helpers import found, put

OLD_PROCESS = """
import sys
from dotboard.search import open_index
index = open_index(sys.argv[1])
for line in sys.stdin:
    print(eval(line), flush=True)
"""


@pytest.fixture
def old(url, tmp_path_factory):
    folder = install(tmp_path_factory.mktemp("old"))
    with subprocess.Popen(
        [sys.executable, "-c", OLD_PROCESS, url],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def evaluate(expression):
            print(expression, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield evaluate


def test_each_release_indexes_a_board_anew_and_leaves_none_of_the_others_words(old, url):
    assert old("index.write('b', {'a': ['Deploys lag']}, position='1', after=None)") == "True"
    assert old("index.search('depl', ['b'])") == "[]"

    with open_index(url) as index:
        assert index.position("b") is None
        put(index, {"a": "Deploys lag"})
        put(index, {"a": "Zebras lag"}, "gone")
        assert found(index, "depl") == ["a"]

        assert old("index.position('b'), index.drop('gone')") == "(None, None)"
        assert old("index.write('b', {'a': ['Reviews']}, position='2', after=None)") == "True"

        assert old("[hit.text for hit in index.search('review', ['b'])]") == "['Reviews']"
        with index._transaction() as tables:
            assert tables.run("SELECT * FROM dotboard_search_words") == []
