"""The demo's retro, in steps. Each step checks what it then says."""

from collections import Counter

import regex

from ...client import Board
from ...crdt import Group, Sticker, View, ops
from ...crdt.dots import Id
from ...protocol import Settings
from ...protocol.limits import MAX_OUTBOX
from ...schema import RETRO
from ..terminal import counted
from .environment import Environment, check
from .screen import excerpt

_WORD = regex.compile(r"(?<![^\s\p{Po}]|[/.'])\p{L}[\p{L}\p{M}]{1,19}(?![^\s\p{Po}]|[/']|\.\w)")


class Retro:
    def __init__(self, env: Environment, notes: View, settings: Settings) -> None:
        self._env, self._notes = env, notes
        items = [item for id, _ in settings.columns for item in notes.columns.get(id, ())]
        self._written = [s for i in items for s in (i.stickers if isinstance(i, Group) else [i])]
        self._ids: dict[Id, Id] = {}  # from the notes' ids to the board's
        self.size = len(self._written) + len(notes.groups) + len(notes.actions)
        # Ann writes every third, from the first. With one sticker, both races are over it.
        anns = [sticker for sticker in self._written[::3] if sticker.text] or self._written
        self._conflicted, self._to_delete = (sorted(anns, key=_readability) * 2)[:2]

    @property
    def facilitator(self) -> Board:
        return self._env.clients["facilitator"]

    async def join(self) -> str:
        self._env.start_server()
        await self._env.join("facilitator", "facilitator")
        await self._env.join("ann")
        await self._env.join("bob")
        await self._env.sync()
        check(all(board.connected for board in self._boards), "all three are connected")
        return f"A facilitator, ann and bob connect to a server on port {self._env.port}."

    async def collect(self) -> str:
        authors = [self._env.clients[name] for name in ("ann", "bob", "facilitator")]
        for at, sticker in enumerate(self._written):
            params = ops.CreateSticker(sticker.text, sticker.place, sticker.color)
            self._ids[sticker.id] = await _do(authors[at % 3], params)
        await self._env.sync()
        for at, author in enumerate(authors):
            own = {self._ids[sticker.id] for sticker in self._written[at::3]}
            check(set(author.view().stickers) == own, "each sees their own stickers and no other")
        seen = [len(author.view().stickers) for author in authors]
        return (
            f"They write {counted(len(self._written), 'sticker')}, and each sees only their own: "
            f"ann {seen[0]}, bob {seen[1]}, the facilitator {seen[2]}."
        )

    async def reveal(self) -> str:
        await self.facilitator.set_phase("group")
        await self._env.sync()
        texts = {self._ids[sticker.id]: sticker.text for sticker in self._written}
        for view in self._views:
            check({s.id: s.text for s in view.stickers.values()} == texts, "all see every text")
        return "The facilitator ends the collecting. Now all see every sticker."

    async def edit_offline(self) -> str:
        id = self._ids[self._conflicted.id]
        hers, theirs = (_edited(self._conflicted, by) for by in ("ann", "facilitator"))
        ann = await self._env.go_offline("ann")
        ann.do(ops.EditText(id, hers))
        self.facilitator.do(ops.EditText(id, theirs))
        await self._come_back(ann)
        for view in self._views:
            check(set(view.stickers[id].variants) == {hers, theirs}, "both wordings are kept")
        return (
            f"Offline, ann rewords {excerpt(self._conflicted.text)}, and so does the facilitator. "
            "She reconnects, and both wordings are kept."
        )

    async def delete_against_edit(self) -> str:
        id = self._ids[self._to_delete.id]
        text = _edited(self._to_delete, "ann")
        ann = await self._env.go_offline("ann")
        ann.do(ops.EditText(id, text))
        self.facilitator.do(ops.Delete(id))
        await self._come_back(ann)
        check(all(id in view.trash for view in self._views), "the sticker is in the trash")
        self._env.clients["ann"].do(ops.Restore(id))
        await self._env.sync()
        for view in self._views:
            check(id in view.stickers and view.stickers[id].text == text, "it is back, edited")
        return (
            f"The facilitator deletes {excerpt(self._to_delete.text)} while ann edits it. "
            "She restores it, and her edit is there."
        )

    async def _come_back(self, ann: Board) -> None:
        await self.facilitator.synced()
        check(not ann.connected and ann.pending == 1, "ann's edit waits in her outbox")
        await self._env.join("ann")
        await self._env.sync()

    async def group(self) -> str:
        plans = [
            (group.title, group.place, group.stickers) for group in self._notes.groups.values()
        ]
        if not plans:
            fullest = max(self._notes.columns.values(), key=len)
            pair = tuple(item for item in fullest[:2] if isinstance(item, Sticker))
            plans = [("Related", pair[0].place, pair)]
        bob, members = self._env.clients["bob"], {}
        for title, place, stickers in plans:
            group = await _do(bob, ops.CreateGroup(title, place))
            members[group] = [self._ids[sticker.id] for sticker in stickers]
            for id in members[group]:
                await _do(bob, ops.SetGroup(id, group))
        await self._env.sync()
        for view in self._views:
            found = {g.id: [sticker.id for sticker in g.stickers] for g in view.groups.values()}
            check(found == members, "all see the groups, with their stickers in order")
        into = excerpt(plans[0][0]) if len(plans) == 1 else counted(len(plans), "group")
        return f"Bob gathers {counted(sum(map(len, members.values())), 'sticker')} into {into}."

    async def vote(self) -> str:
        await self.facilitator.set_phase("vote")
        await self._env.sync()
        view, limit = self.facilitator.view(), self.facilitator.settings.vote_limit
        group, conflicted = next(iter(view.groups)), self._ids[self._conflicted.id]
        ann, bob = self._env.clients["ann"], self._env.clients["bob"]
        ann.do(ops.Vote(group))
        ann.do(ops.Vote(conflicted))
        self.facilitator.do(ops.Vote(self._ids[self._written[-1].id]))
        *_, extra = [
            bob.do(ops.Vote(group if n % 2 == 0 else conflicted)) for n in range(limit + 1)
        ]
        await self._env.sync()
        refused = [(rejection.id, rejection.reason) for rejection in bob.rejections]
        check(refused == [(extra.id, "vote_limit")], "only bob's last vote is refused")
        check(all(len(view.votes) == 3 + limit for view in self._views), "the other votes stand")
        message = bob.rejections[0].message
        bob.dismiss(bob.rejections[0])
        return f"Bob casts {limit + 1} votes, and the server refuses the last: {message}."

    async def restart(self) -> str:
        await self.facilitator.set_phase("actions")
        for action in self._notes.actions.values():
            id = await _do(self.facilitator, ops.CreateAction(action.text, action.assignee))
            if action.done:
                await _do(self.facilitator, ops.SetDone(id, True))
        await self._env.sync()
        await self._env.stop_server()
        marked = self._ids[self._conflicted.id]
        color = "pink" if self._conflicted.color != "pink" else "lightblue"
        self.facilitator.do(ops.SetColor(marked, color))
        expected = self.facilitator.view()
        self._env.start_server()
        await self._env.sync()
        check(all(view == expected for view in self._views), "the restart lost nothing")
        check(len(expected.actions) == len(self._notes.actions), "every action is on the board")
        return (
            f"The server stops, and the facilitator turns a sticker {color}. "
            "A new server reads the SQLite file, all reconnect, and nothing is lost."
        )

    async def search(self) -> str:
        bob = self._env.clients["bob"]
        stickers = bob.view().stickers
        # Notes with no word in them still have one that the edits added.
        word = _search_word([sticker.text for sticker in self._written]) or "edit"
        hits = [hit for hit in await bob.search(word, limit=100) if hit.id in stickers]
        check(any(word in hit.text.lower() for hit in hits), f"the search finds {excerpt(word)}")
        for hit in hits:
            text = stickers[hit.id].variants[hit.variant]
            check(text[hit.start : hit.end] == hit.text, "each hit says where its text is")
        found = counted(len({hit.id for hit in hits}), "sticker")
        return f"Bob searches for {excerpt(word)}, and finds {found}."

    async def compare(self) -> str:
        stored = self._env.stored_view()
        for name, board in self._env.clients.items():
            view = board.view()
            check(view == stored, f"{name}'s replica equals the server's")
            check(not (board.pending or board.rejections), f"{name}'s outbox is empty")
        return "Each client's board is compared with the one that the server has stored."

    @property
    def _boards(self) -> list[Board]:
        return list(self._env.clients.values())

    @property
    def _views(self) -> list[View]:
        return [board.view() for board in self._boards]


async def _do(board: Board, params: ops.Params) -> Id:
    if board.pending >= MAX_OUTBOX // 2:
        await board.synced()
    return board.do(params).id


def _readability(sticker: Sticker) -> tuple[bool, bool]:
    """A short sticker without a link is the easiest to follow through the story."""
    return "://" in sticker.text, len(sticker.text) > 80


def _edited(sticker: Sticker, by: str) -> str:
    text = f"{sticker.text} ({by}'s edit)"
    return f"({by}'s edit)" if RETRO.kinds["sticker"].fields["text"].fault(text) else text


def _search_word(texts: list[str]) -> str | None:
    """A word that is long and occurs in several stickers, as a topic's name does."""
    words = (_WORD.findall(text[:1_000].lower()) for text in texts[:1_000])
    counts = Counter(word for found in words for word in dict.fromkeys(found))
    return max(counts, key=lambda word: (min(len(word), 7), counts[word]), default=None)
