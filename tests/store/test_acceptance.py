from contextlib import closing

import pytest

from dotboard.store import StoreError, open_store
from dotboard.store.base import check_complete
from dotboard.store.memory import MemoryStore
from dotboard.testing.stores import StoreSuite


class TestMemory(StoreSuite):
    @pytest.fixture
    def store(self):
        return open_store("memory://")


class TestSqliteAndPostgres(StoreSuite):
    @pytest.fixture
    def store(self, store_url):
        with closing(open_store(store_url)) as store:
            yield store


def test_a_store_that_lacks_methods_is_told_which():
    class OnlyALog:
        append = append_all = read = find = heads = rewrite = delete = print
        add_tombstones = tombstones = print

    check_complete(MemoryStore())
    with pytest.raises(StoreError, match=r"OnlyALog lacks put_file, .*, save_snapshot, .*, close$"):
        check_complete(OnlyALog())


class RewritesNothing(MemoryStore):
    def rewrite(self, board, records):
        return self._log(board).holds(records[-1].head)


class BookmarksAnyHead(MemoryStore):
    def bookmark(self, feed, heads):
        for board, head in heads.items():
            self._log(board).bookmarks[feed] = head.seq


class RepeatsItsNews(MemoryStore):
    def news(self, cursor):
        news = super().news(cursor)
        return news if cursor is None else news._replace(cursor=cursor)


class IgnoresTheHash(MemoryStore):
    def append(self, board, after, records):
        head = self._log(board).head
        return super().append(board, head if head.seq == after.seq else after, records)


class KeepsAnySnapshot(MemoryStore):
    def save_snapshot(self, board, head, data):
        self._log(board).snapshot = head.seq, data


class ListsWithoutCase(MemoryStore):
    def summaries(self):
        return dict(sorted(super().summaries().items(), key=lambda item: item[0].lower()))


class DeletesNothing(MemoryStore):
    def delete(self, board):
        pass


@pytest.mark.parametrize(
    "faulty",
    [
        IgnoresTheHash,
        KeepsAnySnapshot,
        ListsWithoutCase,
        DeletesNothing,
        RewritesNothing,
        BookmarksAnyHead,
        RepeatsItsNews,
    ],
)
def test_a_faulty_store_fails_the_suite(faulty):
    def run_all():
        for name in dir(StoreSuite):
            if name.startswith("test_"):
                getattr(StoreSuite(), name)(faulty())

    with pytest.raises(AssertionError, match="the store gave"):
        run_all()
