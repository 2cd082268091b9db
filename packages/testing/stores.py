"""The acceptance suite that every store passes: ours, and one of your own."""

import io
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from ..protocol.packing import pack
from ..store import Commit, Head, Listed, Record, Store, UnknownBoard
from ..store.listing import labels_for
from ..sync.log.entries import START

Result = TypeVar("Result")

_RACERS = 6


class StoreSuite:
    """Subclass it under a name that pytest collects, with a fixture that gives an empty `store`.

    class TestMyStore(StoreSuite):
        @pytest.fixture
        def store(self):
            with closing(MyStore()) as store:
                yield store
    """

    def test_an_empty_store_has_nothing(self, store: Store) -> None:
        same(store.summaries(), {})
        same(store.heads([]), {})
        _check_absent(store, "a")

    def test_records_come_back_as_they_were_appended(self, store: Store) -> None:
        bodies = [b"", b"\0", bytes(range(256)), b"\\x00'%s", b"\xff" * 300_000]
        log = [r._replace(body=body) for r, body in zip(some_records(5), bodies, strict=True)]
        log[0] = log[0]._replace(dot="", summary=b"\0\xff")
        same(store.append("a", START, log[:2]), True)
        same(store.append("a", log[1].head, log[2:]), True)
        same(store.read("a", 0, 10), log)
        same({type(record.body) for record in store.read("a", 0, 10)}, {bytes})
        same(store.heads(["a", "b", "a"]), {"a": log[-1].head})

    def test_a_long_log_is_read_in_pages(self, store: Store) -> None:
        log = made(store, "a", 2_500)
        for after, limit in [(0, 1), (0, 1_000), (999, 2), (2_000, 1_000), (2_500, 5), (2**53, 5)]:
            same(store.read("a", after, limit), log[after : after + limit])

    def test_an_append_must_name_the_end_of_the_log(self, store: Store) -> None:
        log = made(store, "a", 3)
        for after in (START, log[1].head, Head(3, b"another"), Head(4, log[2].hash)):
            late = [record._replace(summary=b"late") for record in some_records(2, after, "late")]
            same(store.append("a", after, late), False)
        same(store.read("a", 0, 10), log)
        same(store.summaries(), {"a": b"first"})

    def test_a_board_is_made_only_from_the_start(self, store: Store) -> None:
        log = some_records(2)
        same(store.append("a", log[0].head, log[1:]), False)
        _check_absent(store, "a")

    def test_boards_are_apart_and_are_listed_by_code_point(self, store: Store) -> None:
        logs = {id: made(store, id, 2, id) for id in ("a", "B", "A", "a.1", "a_1", "NULL", "1")}
        same(list(store.summaries()), sorted(logs))
        same(store.heads(list(logs)), {id: log[-1].head for id, log in logs.items()})
        for id, log in logs.items():
            same(store.read(id, 0, 10), log)
            same(store.find(id, ["ann:2"]), log[1:])

    def test_each_record_is_found_once_by_its_dot(self, store: Store) -> None:
        log = made(store, "a", 600)
        same(sorted(store.find("a", ["ann:7", "ann:1", "ann:7", "Ann:2"])), [log[0], log[6]])
        same(sorted(store.find("a", [record.dot for record in log])), log)
        same(store.find("a", []), [])

    def test_a_summary_stands_until_a_record_carries_another(self, store: Store) -> None:
        log = some_records(5)
        for at, summary in enumerate([b"one", None, b"two", b"three", None]):
            log[at] = log[at]._replace(summary=summary)
        store.append("a", START, log[:1])
        store.append("a", log[0].head, log[1:2])
        same(store.summaries(), {"a": b"one"})
        store.append("a", log[1].head, log[2:])
        same(store.summaries(), {"a": b"three"})

    def test_the_latest_snapshot_is_kept(self, store: Store) -> None:
        log = made(store, "a", 3)
        store.save_snapshot("a", log[0].head, b"old")
        store.save_snapshot("a", log[2].head, b"damaged")
        store.save_snapshot("a", log[2].head, b"\0mended")
        store.save_snapshot("a", log[1].head, b"slow")
        same(store.load_snapshot("a"), b"\0mended")

    def test_a_snapshot_of_another_history_is_not_kept(self, store: Store) -> None:
        log = made(store, "a", 2)
        for head in (START, Head(2, b"another"), Head(3, log[1].hash)):
            store.save_snapshot("a", head, b"foreign")
        store.save_snapshot("b", log[1].head, b"foreign")
        same(store.load_snapshot("a"), None)
        _check_absent(store, "b")

    def test_checkpoints_are_kept_until_a_rewrite_or_a_deletion(self, store: Store) -> None:
        log = made(store, "a", 4)
        for record in (log[2], log[0]):
            store.save_checkpoint("a", record.head, b"damaged")
            store.save_checkpoint("a", record.head, b"\0%d" % record.seq)
        store.save_checkpoint("a", Head(2, b"another"), b"foreign")
        found = [store.load_checkpoint("a", until) for until in range(5)]
        same(found, [None, (1, b"\x001"), (1, b"\x001"), (3, b"\x003"), (3, b"\x003")])
        store.rewrite("a", log[:2])
        same(store.load_checkpoint("a", 4), None)
        store.save_checkpoint("a", log[0].head, b"again")
        store.delete("a")
        made(store, "a", 1)
        same(store.load_checkpoint("a", 4), None)

    def test_one_board_is_listed_as_among_all(self, store: Store) -> None:
        made(store, "a", 1), made(store, "b", 2)
        same([store.listed("a"), store.listed("b")], store.listing([], None, None, False))
        same(store.listed("c"), None)

    def test_a_deleted_board_leaves_nothing_to_its_namesake(self, store: Store) -> None:
        kept, old = made(store, "kept", 2), made(store, "a", 3)
        store.save_snapshot("a", old[-1].head, b"old")
        store.delete("a")
        store.delete("a")
        _check_absent(store, "a")

        new = made(store, "a", 1, "new")
        same(store.append("a", old[-1].head, some_records(1, old[-1].head)), False)
        same((store.read("a", 0, 10), store.find("a", ["ann:3"])), (new, []))
        same(store.load_snapshot("a"), None)
        same(store.read("kept", 0, 10), kept)

    def test_one_of_many_racing_appends_wins_whole(self, store: Store) -> None:
        log: list[Record] = []
        for _ in range(10):  # the first round races to make the board
            log += _race_to_append(store, log[-1].head if log else START)
        same(store.read("a", 0, 100), log)

    def test_a_reader_never_sees_part_of_an_append(self, store: Store) -> None:
        log, done = some_records(400), threading.Event()

        def work(racer: int) -> set[int]:
            lengths = set()
            if racer == 0:
                try:
                    for at in range(0, len(log), 20):
                        store.append("a", log[at - 1].head if at else START, log[at : at + 20])
                finally:
                    done.set()
            while not done.is_set():
                told = store.heads(["a"]).get("a", START).seq
                seen = store.read("a", 0, len(log))
                same((seen, len(seen) >= told), (log[: len(seen)], True))
                lengths |= {told % 20, len(seen) % 20}
            return lengths

        same(set[int]().union({0}, *at_once(work, 2)), {0})
        same(store.read("a", 0, len(log)), log)

    def test_each_board_of_a_joint_commit_wins_or_loses_by_itself(self, store: Store) -> None:
        logs = {id: made(store, id, 2) for id in ("next", "late", "taken")}
        after = {"next": logs["next"][1].head, "late": logs["late"][0].head}
        after |= {"taken": START, "fresh": START}
        commits = {id: Commit(head, some_records(2, head, id)) for id, head in after.items()}
        same(store.append_all(commits), {"next", "fresh"})
        logs["next"] += commits["next"].records
        logs["fresh"] = list(commits["fresh"].records)
        same({id: store.read(id, 0, 9) for id in store.summaries()}, logs)

    def test_a_check_or_a_notification_changes_nothing(self, store: Store) -> None:
        cursor = store.news(None).cursor
        stop_listening = store.listen(lambda: None)
        store.check_writable()
        store.notify()
        stop_listening()
        same((store.summaries(), store.news(cursor)[1:]), ({}, ({}, [])))

    def test_a_listing_is_filtered_and_paged_in_either_order(self, store: Store) -> None:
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
        log = [_dated(1, 5, {"team": "red"}), _dated(2, 6)._replace(summary=b"x"), _dated(3, 2**41)]
        store.append("a", START, log[:1])
        store.append("a", log[0].head, log[1:])
        store.append("b", START, [Record(1, b"#", "", b"")])
        both = [Listed("a", b"x", 5, 2**41), Listed("b", b"", 0, 0)]
        same(store.listing([], None, None, False), both)
        same(store.listing(labels_for({"team": "red"}) * 2, None, None, False), both[:1])

    def test_a_deleted_board_leaves_the_listing_with_its_labels(self, store: Store) -> None:
        store.append("a", START, [_dated(1, 0, {"team": "red"})])
        store.delete("a")
        made(store, "b", 1)
        same(store.append("b", START, [_dated(1, 0, {"team": "red"})]), False)
        same(store.listing(labels_for({"team": "red"}), None, None, False), [])
        same([board.id for board in store.listing([], "a", None, False)], ["b"])
        with suppress(UnknownBoard):
            same(store.listing([], "a", None, True), UnknownBoard)

    def test_a_rewrite_replaces_the_start_of_one_log(self, store: Store) -> None:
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
        log = made(store, "a", 3)
        store.save_snapshot("a", log[-1].head, b"kept")
        same(store.rewrite("a", [log[1]._replace(hash=b"another")]), False)
        same(store.rewrite("a", [log[2]._replace(seq=4)]), False)
        same(store.rewrite("b", log), False)
        same((store.read("a", 0, 9), store.load_snapshot("a")), (log, b"kept"))
        same(store.summaries(), {"a": b"first"})

    def test_a_copy_of_a_rewritten_log_starts_above_one(self, store: Store) -> None:
        log = some_records(3, Head(5_000, b""))
        same([store.append("a", START, log), store.append("a", START, log)], [True, False])
        same((store.read("a", 0, 2), store.heads(["a"])), (log[:2], {"a": log[-1].head}))

    def test_appends_that_race_with_rewrites_are_all_kept(self, store: Store) -> None:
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
        log = made(store, "a", 3)
        store.bookmark("feed", {"a": log[0].head})
        store.rewrite("a", log[2:])
        same(store.unread("feed", None), {"a": 1})
        store.delete("a")
        same(store.unread("feed", None), {})
        made(store, "a", 1, "new")
        same(store.unread("feed", None), {"a": 0})

    def test_news_tells_each_change_and_signal_once(self, store: Store) -> None:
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
        cursor = store.news(None).cursor
        [record] = made(store, "a", 1)
        store.signal([b"old"])
        later = store.news(cursor).cursor
        store.clear_signals()
        store.signal([b"new"])
        same(store.news(cursor)[1:], ({"a": record.head}, [b"new"]))
        same(store.news(later)[1:], ({}, [b"new"]))

    def test_a_file_comes_back_whole_however_often_it_is_put(self, store: Store) -> None:
        made(store, "a", 1)
        files = {"large": bytes(range(251)) * 3_000, "empty": b"", "small": b"\0"}
        for id, data in [*files.items()] * 2:
            store.put_file("a", id, io.BytesIO(data))
        same(store.file_sizes("a"), {id: len(data) for id, data in files.items()})
        for id, data in {**files, "unknown": b""}.items():
            pieces = list(store.read_file("a", id))
            same((b"".join(pieces) == data, all(pieces)), (True, True))

    def test_files_belong_to_one_board_outlast_a_rewrite_and_go_with_it(self, store: Store) -> None:
        log = made(store, "a", 2)
        made(store, "b", 1)
        for board, id in [("a", "one"), ("a", "two"), ("b", "one")]:
            store.put_file(board, id, io.BytesIO(board.encode()))
        same({"a", "b"} - set(store.boards_with_files()), set())
        store.delete_files("a", ["one", "unknown"])
        same(store.rewrite("a", log), True)
        same((store.file_sizes("a"), list(store.read_file("b", "one"))), ({"two": 1}, [b"b"]))
        store.delete("a")
        made(store, "a", 1)
        same((store.file_sizes("a"), list(store.read_file("a", "two"))), ({}, []))

    def test_news_of_racing_writers_skips_and_repeats_nothing(self, store: Store) -> None:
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


def same(found: object, expected: object) -> None:
    """pytest explains a bare `assert` only in test files, and `python -O` drops it."""
    if found != expected:
        raise AssertionError(f"the store gave {found!r:.500}, and not {expected!r:.500}")


def some_records(count: int, after: Head = START, mark: str = "") -> list[Record]:
    """A store does not look inside a hash or a body."""
    seqs = range(after.seq + 1, after.seq + 1 + count)
    return [Record(n, f"#{mark}{n}".encode(), f"ann:{n}", f"{mark}{n}".encode()) for n in seqs]


def made(store: Store, board: str, count: int, mark: str = "") -> list[Record]:
    log = some_records(count, START, mark)
    log[0] = log[0]._replace(summary=b"first")
    same(store.append(board, START, log), True)
    return log


def at_once(work: Callable[[int], Result], threads: int) -> list[Result]:
    gate = threading.Barrier(threads)

    def run(racer: int) -> Result:
        gate.wait()
        return work(racer)

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, range(threads)))


def _check_absent(store: Store, board: str) -> None:
    same((store.read(board, 0, 10), store.find(board, ["ann:1"])), ([], []))
    same((store.heads([board]), store.load_snapshot(board)), ({}, None))
    same(board in store.summaries(), False)


def _race_to_append(store: Store, after: Head) -> list[Record]:
    offers = [some_records(3, after, f"racer {racer} ") for racer in range(_RACERS)]
    won = at_once(lambda racer: store.append("a", after, offers[racer]), _RACERS)
    same(won.count(True), 1)
    return offers[won.index(True)]
