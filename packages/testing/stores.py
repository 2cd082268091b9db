"""The acceptance suite that every store passes: ours, and one of your own."""

import threading

from ..store import Head, Record, Store
from ..sync.log.entries import START
from .store_abilities import AbilitiesSuite
from .store_checks import at_once, made, same, some_records

_RACERS = 6


class StoreSuite(AbilitiesSuite):
    """Subclass it under a name that pytest collects, with a fixture that gives an empty `store`.

    class TestMyStore(StoreSuite):
        @pytest.fixture
        def store(self):
            with closing(MyStore()) as store:
                yield store

    It also tests each optional ability that the store derives from, such as `Rewritable`.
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


def _check_absent(store: Store, board: str) -> None:
    same((store.read(board, 0, 10), store.find(board, ["ann:1"])), ([], []))
    same((store.heads([board]), store.load_snapshot(board)), ({}, None))
    same(board in store.summaries(), False)


def _race_to_append(store: Store, after: Head) -> list[Record]:
    offers = [some_records(3, after, f"racer {racer} ") for racer in range(_RACERS)]
    won = at_once(lambda racer: store.append("a", after, offers[racer]), _RACERS)
    same(won.count(True), 1)
    return offers[won.index(True)]
