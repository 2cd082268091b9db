"""How long SQLite's one writer is kept from the other boards by a vacuum, or by a deletion.

python -m benchmarks.scale.stalls [--mb 10 100]
"""

import argparse
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from dotboard.store import open_store
from dotboard.store.urls import sqlite_path
from dotboard.sync.log.entries import START, Record
from tests.store.boards import make_board, write

from .rig import throwaway

_RECORD_BYTES = 250


def _longest_write_s(store, work) -> float:
    longest = 0.0
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(work)
        while not job.done():
            began = time.monotonic()
            write(store, "small", "Hello")
            longest = max(longest, time.monotonic() - began)
            time.sleep(0.005)
        job.result()
    return longest


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mb", type=int, nargs="+", default=[10, 100])
    for mb in parser.parse_args().mb:
        with throwaway("sqlite") as rig, closing(open_store(rig.url)) as store:
            make_board(rig.url, "small")
            seqs = range(1, mb * 10**6 // _RECORD_BYTES)
            log = [Record(n, bytes(16), f"ann:{n}", os.urandom(180)) for n in seqs]
            assert store.append("large", START, log)
            size_mb = os.path.getsize(sqlite_path(rig.url)) / 1e6
            vacuum_s = _longest_write_s(store, store.clear_signals)
            deletion_s = _longest_write_s(store, partial(store.delete, "large"))
            print(
                f"{size_mb:.0f} MB: a vacuum {vacuum_s:.2f} s, deleting it all {deletion_s:.2f} s"
            )
