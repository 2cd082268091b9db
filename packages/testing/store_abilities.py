"""The part of `StoreSuite` for what a store need not do. A test passes if the store lacks it."""

import threading
from contextlib import suppress

from ..protocol.packing import pack
from ..store import Head, Record, Store, UnknownBoard
from ..store.abilities import Bookmarking, Listed, Listing, Rewritable, Watchable
from ..store.summaries import labels_for
from ..sync.log.entries import START
from .store_checks import at_once, made, same, some_records


class AbilitiesSuite:
    def test_a_listing_is_filtered_and_paged_in_either_order(self, store: Store) -> None:
        if not isinstance(store, Listing):
            return
        boards = {
            id: {"team": "red" if at % 2 else "é'%" * 999, "sprint": str(at % 3)}
            for at, id in enumerate(["m", "B", "z", "a", "a.1", "A", "k", "0"])
        }
        for id, metadata in boards.items():
            store.append(id, START, [_dated(1, 0, metadata)])
        for wanted in ({}, boards["m"], {"team": "red"}, {"sprint": "1"}, {"team": "1"}):
            labels = labels_for(wanted)
            for newest_first, order in [(False, sorted(boards)), (True, list(boards)[::-1])]:
                for start, after in enumerate([None, *order]):
                    ids = [id for id in order[start:] if wanted.items() <= boards[id].items()]
                    for limit in (None, 2):
                        found = store.listing(labels, after, limit, newest_first)
                        same([board.id for board in found], ids[:limit])

    def test_a_listing_has_the_last_summary_and_both_times(self, store: Store) -> None:
        if not isinstance(store, Listing):
            return
        log = [_dated(1, 5, {"team": "red"}), _dated(2, 6)._replace(summary=b"x"), _dated(3, 2**41)]
        store.append("a", START, log[:1])
        store.append("a", log[0].head, log[1:])
        store.append("b", START, [Record(1, b"#", "", b"")])
        both = [Listed("a", b"x", 5, 2**41), Listed("b", b"", 0, 0)]
        same(store.listing([], None, None, False), both)
        same(store.listing(labels_for({"team": "red"}) * 2, None, None, False), both[:1])

    def test_a_deleted_board_leaves_the_listing_with_its_labels(self, store: Store) -> None:
        if not isinstance(store, Listing):
            return
        store.append("a", START, [_dated(1, 0, {"team": "red"})])
        store.delete("a")
        made(store, "b", 1)
        same(store.append("b", START, [_dated(1, 0, {"team": "red"})]), False)
        same(store.listing(labels_for({"team": "red"}), None, None, False), [])
        same([board.id for board in store.listing([], "a", None, False)], ["b"])
        with suppress(UnknownBoard):
            same(store.listing([], "a", None, True), UnknownBoard)

    def test_a_rewrite_replaces_the_start_of_one_log(self, store: Store) -> None:
        if not isinstance(store, Rewritable):
            return
        other, log = made(store, "b", 9), made(store, "a", 9)
        store.save_snapshot("a", log[-1].head, b"old")
        store.save_snapshot("b", other[-1].head, b"kept")
        new = [Record(5, b"new", "", b"base", b"second"), log[5]._replace(dot="x", body=b"anchor")]
        same(store.rewrite("a", new), True)

        for after, limit in [(0, 1), (0, 3), (3, 9), (4, 2), (5, 2), (9, 1)]:
            later = [record for record in new + log[6:] if record.seq > after]
            same(store.read("a", after, limit), later[:limit])
        same(sorted(store.find("a", ["ann:1", "ann:6", "x", "ann:7"])), [new[1], log[6]])
        same(store.summaries(), {"a": b"second", "b": b"first"})
        store.save_snapshot("a", log[4].head, b"late")
        same((store.load_snapshot("a"), store.heads(["a"])), (None, {"a": log[-1].head}))
        same((store.read("b", 0, 10), store.load_snapshot("b")), (other, b"kept"))
        same(store.append("a", log[-1].head, some_records(1, log[-1].head)), True)

    def test_a_rewrite_must_end_at_a_record_of_the_log(self, store: Store) -> None:
        if not isinstance(store, Rewritable):
            return
        log = made(store, "a", 3)
        store.save_snapshot("a", log[-1].head, b"kept")
        same(store.rewrite("a", [log[1]._replace(hash=b"another")]), False)
        same(store.rewrite("a", [log[2]._replace(seq=4)]), False)
        same(store.rewrite("b", log), False)
        same((store.read("a", 0, 9), store.load_snapshot("a")), (log, b"kept"))
        same(store.summaries(), {"a": b"first"})

    def test_a_copy_of_a_rewritten_log_starts_above_one(self, store: Store) -> None:
        if not isinstance(store, Rewritable):
            return
        log = some_records(3, Head(5_000, b""))
        same([store.append("a", START, log), store.append("a", START, log)], [True, False])
        same((store.read("a", 0, 2), store.heads(["a"])), (log[:2], {"a": log[-1].head}))

    def test_appends_that_race_with_rewrites_are_all_kept(self, store: Store) -> None:
        if not isinstance(store, Rewritable):
            return
        [first] = made(store, "a", 1)
        log = [first, *(r._replace(summary=r.body) for r in some_records(30, first.head))]
        anchor = first._replace(body=b"anchor", summary=b"rewritten")

        def work(racer: int) -> set[bool]:
            if racer:
                return {store.rewrite("a", [anchor]) for _ in range(10)}
            return {store.append("a", log[at].head, [log[at + 1]]) for at in range(30)}

        same(at_once(work, 3), [{True}] * 3)
        same((store.read("a", 0, 99), store.summaries()), ([anchor, *log[1:]], {"a": b"31"}))

    def test_a_bookmark_moves_only_forward_along_the_log(self, store: Store) -> None:
        if not isinstance(store, Bookmarking):
            return
        a, b = made(store, "a", 3), made(store, "b", 2)
        same(store.unread("feed", None), {"a": 0, "b": 0})
        store.bookmark("feed", {"a": a[1].head, "b": b[1].head, "gone": a[0].head})
        for head in (a[0].head, START, Head(3, b"another"), Head(4, a[2].hash)):
            store.bookmark("feed", {"a": head})
        store.bookmark("feed", {})
        same(store.unread("feed", None), {"a": 2})
        same(store.unread("Feed", ["b", "gone", "b"]), {"b": 0})
        same(store.unread("feed", []), {})
        same((store.bookmarks("a"), store.bookmarks("gone")), ({"feed": 2}, {}))
        store.append("b", b[1].head, some_records(1, b[1].head))
        same(store.unread("feed", ["a", "b"]), {"a": 2, "b": 2})

    def test_a_bookmark_outlives_a_rewrite_but_not_its_board(self, store: Store) -> None:
        if not isinstance(store, Bookmarking):
            return
        log = made(store, "a", 3)
        store.bookmark("feed", {"a": log[0].head})
        if isinstance(store, Rewritable):
            store.rewrite("a", log[2:])
        same(store.unread("feed", None), {"a": 1})
        store.delete("a")
        same(store.unread("feed", None), {})
        made(store, "a", 1, "new")
        same(store.unread("feed", None), {"a": 0})

    def test_news_tells_each_change_and_signal_once(self, store: Store) -> None:
        if not isinstance(store, Watchable):
            return
        idle, _ = made(store, "idle", 1), made(store, "doomed", 1)
        store.signal([b"before"])
        start = store.news(None)
        same(start[1:], (None, []))
        log = made(store, "a", 2)
        store.signal([b"\0one", b""])
        store.signal([])
        store.signal([b"\0one"])
        store.delete("doomed")
        store.delete("never")
        store.append("idle", START, idle)
        for _ in range(2):  # another reader may have the same cursor
            news = store.news(start.cursor)
            same(news[1:], ({"a": log[-1].head, "doomed": None}, [b"\0one", b"", b"\0one"]))
        same(store.news(news.cursor)[1:], ({}, []))

    def test_clearing_the_signals_keeps_the_other_news(self, store: Store) -> None:
        if not isinstance(store, Watchable):
            return
        cursor = store.news(None).cursor
        [record] = made(store, "a", 1)
        store.signal([b"old"])
        later = store.news(cursor).cursor
        store.clear_signals()
        store.signal([b"new"])
        same(store.news(cursor)[1:], ({"a": record.head}, [b"new"]))
        same(store.news(later)[1:], ({}, [b"new"]))

    def test_news_of_racing_writers_skips_and_repeats_nothing(self, store: Store) -> None:
        if not isinstance(store, Watchable):
            return
        ids = [[f"{writer}-{at}" for at in range(15)] for writer in range(3)]
        start, ended = store.news(None).cursor, [threading.Event() for _ in ids]
        told: list[str] = []

        def work(racer: int) -> None:
            if racer < len(ids):
                try:
                    for id in ids[racer]:
                        made(store, id, 1)
                        store.signal([id.encode()])
                finally:
                    ended[racer].set()
                return
            cursor, last = start, False
            while not last:
                last = all(event.is_set() for event in ended)
                cursor, heads, signals = store.news(cursor)
                told.extend([*(heads or ()), *map(bytes.decode, signals)])

        at_once(work, len(ids) + 1)
        same(sorted(told), sorted(id for some in ids for id in some * 2))


def _dated(seq: int, at_ms: int, metadata: dict[str, str] | None = None) -> Record:
    summary = pack({"metadata": metadata}) if metadata else None
    return Record(seq, b"#%d" % seq, "", pack((1, at_ms, "ann" * 9)), summary)
