"""Queries and updates on one board of 100,000 full chunks, beside FTS5 used directly.

Each chunk is sentences drawn at random from the data sets. The queries are their questions, and
single words of those questions: whole, cut short, and with two letters swapped.

python benchmarks/search_scale.py DATASET... [--store postgresql://…] [--chunks N] [--against DIR]
"""

import argparse
import random
import re
import sqlite3
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from other_release import module_of

from dotboard.search import open_index
from dotboard.search.dataset import read_dataset
from dotboard.search.index import dropping
from dotboard.search.stop_words import STOP_WORDS

BOARD, BATCH = "benchmark", 5_000


def draw_chunk(sentences, rng):
    text = "Note."
    while len(text) < 650:
        text += " " + rng.choice(sentences)
    return text[:800]


def draw_queries(questions, prose, rng):
    known = set(re.findall(r"\w+", prose.lower())).difference(*STOP_WORDS.values())
    asked = re.findall(r"\b[a-zа-я]{6,}\b", " ".join(questions))
    words = rng.choices([word for word in asked if word in known], k=len(questions))
    before = [f"{word} " for word in rng.sample(words, len(words))]

    def misspelt(word):
        at = rng.randrange(len(word) - 1)
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]

    single = {
        "whole word": words,
        "prefix": [word[: rng.randint(2, len(word) - 1)] for word in words],
        "misspelt": list(map(misspelt, words)),
    }
    second = {f"word + {name}": list(map(str.__add__, before, q)) for name, q in single.items()}
    return {"question": questions, **single, **second}


def report(trials):
    """Each trial is an action and its inputs. They take turns, so that noise hits them alike."""
    times = {name: [] for name in trials}
    for values in zip(*(inputs for _, inputs in trials.values()), strict=True):
        for (name, (action, _)), value in zip(trials.items(), values, strict=True):
            began, began_cpu = time.perf_counter(), time.process_time()
            action(value)
            times[name].append((time.perf_counter() - began, time.process_time() - began_cpu))
    for name, pairs in times.items():
        wall, cpu = ([1000 * seconds for seconds in column] for column in zip(*pairs, strict=True))
        print(
            f"{name:28} median {median(wall):7.2f} ms, 95th percentile "
            f"{quantiles(wall, n=20)[-1]:7.2f} (this process's CPU: {median(cpu):.2f}, "
            f"{quantiles(cpu, n=20)[-1]:.2f})",
            flush=True,
        )


def write(index, documents):
    assert index.write(BOARD, documents, position="end", after=index.position(BOARD))


def fill(name, index, texts, file):
    began = time.process_time()
    for at in range(0, len(texts), BATCH):
        write(index, {f"a:{n}": [text] for n, text in enumerate(texts[at : at + BATCH], at)})
    size = f", {file.stat().st_size / 1e6:.0f} MB" if file.exists() else ""
    print(f"{name}: indexed {len(texts):,} chunks in {time.process_time() - began:.0f} s CPU{size}")


def measure_drop(name, steps):
    began = [(time.perf_counter(), time.process_time())]
    began += [(time.perf_counter(), time.process_time()) for _ in steps]
    ended = [*began[1:], (time.perf_counter(), time.process_time())]
    wall, cpu = ([b[n] - a[n] for a, b in zip(began, ended, strict=True)] for n in (0, 1))
    print(
        f"{name}: {len(wall):,} slices in {sum(wall):.1f} s, the longest {max(wall):.2f} s "
        f"(CPU: {sum(cpu):.1f}, {max(cpu):.2f})",
        flush=True,
    )


def measure_bare_fts5(texts, questions):
    def search(question):
        any_word = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        sql = "SELECT text FROM chunks WHERE chunks MATCH ? ORDER BY rank LIMIT 10"
        database.execute(sql, [any_word]).fetchall()

    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE chunks USING fts5(text, tokenize = 'porter unicode61')")
    database.executemany("INSERT INTO chunks VALUES (?)", zip(texts))
    report({"question, FTS5 by itself": (search, questions[:60])})


def measure(folder, arguments, texts, queries, edits):
    openers = {"ours": partial(open_index, arguments.store or f"sqlite:///{folder}/ours")}
    if arguments.against:
        other = module_of(arguments.against, "search").open_index
        openers["other"] = partial(other, f"sqlite:///{folder}/other")
    with ExitStack() as stack:
        indexes = {name: stack.enter_context(opener()) for name, opener in openers.items()}
        for name, index in indexes.items():
            fill(name, index, texts, Path(folder, f"{name}-search"))
        report(
            {
                f"{name}: {kind}": (partial(index.search, boards=[BOARD]), inputs)
                for name, index in indexes.items()
                for kind, inputs in queries.items()
                if name == "ours" or kind in ("question", "whole word")
            }
        )
        report({f"{name}: update": (partial(write, ix), edits) for name, ix in indexes.items()})
        ours = indexes["ours"]
        for thorough in (False, True):
            ours.write("small", {"a:1": ["One note"]}, position="end", after=None)
            steps = dropping(ours, "small", thorough=thorough)
            measure_drop(f"dropping a small board beside it, {thorough=}", steps)
        measure_drop("dropping the large board", dropping(ours, BOARD))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--store", help="by default, SQLite in a temporary folder")
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--against", help="a checkout of another release, to measure on SQLite")
    arguments = parser.parse_args()

    rng = random.Random(0)
    datasets = [read_dataset(path) for path in arguments.datasets]
    prose = " ".join(
        word for data in datasets for doc in data.docs.values() for word in doc.split()
    )
    sentences = re.split(r"(?<=[.?!]) |(?<=[。？！])", prose)
    texts = [draw_chunk(sentences, rng) for _ in range(arguments.chunks)]
    questions = rng.choices([q.text for data in datasets for q in data.questions], k=300)
    edits = [{f"a:{rng.randrange(len(texts))}": [draw_chunk(sentences, rng)]} for _ in range(500)]
    with tempfile.TemporaryDirectory() as folder:
        measure(folder, arguments, texts, draw_queries(questions, prose, rng), edits)
    measure_bare_fts5(texts, questions)
