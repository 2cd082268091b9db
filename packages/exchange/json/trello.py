"""Reads the JSON that Trello exports for a board."""

from collections import defaultdict
from operator import attrgetter
from typing import Annotated, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from ...crdt.values import MAX_NAME_LEN
from ...protocol.errors import from_validation
from ..cards import Card, Item, add_cards, add_column, cut_title, signed
from ..errors import ExchangeError, listed, quoted
from ..parsed import ParsedBoard

_T = TypeVar("_T")
_List: TypeAlias = Annotated[list[_T], Field(default_factory=list, fail_fast=True)]
_Name: TypeAlias = Annotated[str, Field(max_length=MAX_NAME_LEN)]
_by_position = attrgetter("pos")


class _Object(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class _Named(_Object):
    id: str = ""
    name: str
    pos: float = 0
    closed: bool = False


class _CardList(_Named):
    soft_limit: int | str | None = None


class _Member(_Object):
    id: str = ""
    full_name: _Name | None = None
    username: _Name | None = None

    @property
    def name(self) -> str:
        return self.full_name or self.username or self.id


class _Label(_Object):
    id: str = ""
    name: str | None = None
    color: str | None = None


class _Attachment(_Object):
    name: str | None = None
    url: str | None = None


class _FieldValue(_Object):
    """An option of a custom field, or what a card holds in one."""

    id: str = ""
    id_custom_field: str = ""
    id_value: str | None = None
    value: Annotated[dict[str, str | int | float | None], Field(max_length=4)] | None = None
    """Under its type, which is one of text, number, date and checked."""


class _CustomField(_Named):
    options: list[_FieldValue] | None = None


class _Badges(_Object):
    comments: int = 0
    votes: int = 0


class _Card(_Named):
    id_list: str
    desc: str | None = None
    due: str | None = None
    start: str | None = None
    due_complete: bool | None = None
    location_name: str | None = None
    address: str | None = None
    id_members: _List[str]
    id_labels: _List[str]
    labels: _List[_Label]
    attachments: _List[_Attachment]
    custom_field_items: _List[_FieldValue]
    badges: _Badges | None = None


class _CheckItem(_Named):
    state: Literal["complete", "incomplete"] = "incomplete"
    due: str | None = None
    id_member: str | None = None


class _Checklist(_Named):
    id_card: str
    check_items: _List[_CheckItem]


class _Target(_Object):
    id: str = ""


class _Comment(_Object):
    text: str | None = None
    card: _Target | None = None


class _Action(_Object):
    type: str
    date: str = ""
    data: _Comment
    member_creator: _Member | None = None


class _Board(_Object):
    name: str | None = None
    desc: str | None = None
    lists: _List[_CardList]
    cards: _List[_Card]
    labels: _List[_Label]
    members: _List[_Member]
    checklists: _List[_Checklist]
    custom_fields: _List[_CustomField]
    actions: _List[_Action]


def is_trello(data: object) -> bool:
    keys = data.keys() if isinstance(data, dict) else set()
    if "idList" in keys:
        raise ExchangeError("this is Trello's export of one card: export the whole board")
    return keys >= {"lists", "cards"} and "version" not in keys


def read_trello(data: object, board: ParsedBoard) -> None:
    try:
        export = _Board.model_validate(data)
    except ValidationError as error:
        message = str(from_validation("Trello's JSON", error))
        raise ExchangeError(message.partition(" or instance of _")[0]) from None
    if export.name:
        board.retitle(cut_title(board, export.name, "name"), "name")
    if export.desc:
        board.leave_out(export.desc, "the board's description")
    lists = {each.id: each for each in sorted(export.lists, key=_by_position)}
    columns = {id: add_column(board, x.name, "lists") for id, x in lists.items() if not x.closed}
    if archived := [each.name for each in lists.values() if each.closed]:
        board.remarks.append(
            f"archived lists are no columns, and their cards are in the trash: {listed(archived)}"
        )
    if limited := [each.name for each in lists.values() if each.soft_limit and not each.closed]:
        board.remarks.append(f"not on the board: the limits of the lists {listed(limited)}")
    reader = _CardReader(export)
    cards = []
    for at, source in sorted(enumerate(export.cards), key=lambda pair: pair[1].pos):
        if source.id_list not in lists:
            raise ExchangeError(
                f'cards.{at}: "lists" has none with the id {quoted(source.id_list)}'
            )
        where = f"cards.{at} ({quoted(source.name)})"
        cards.append(card := reader.card(source, where, columns.get(source.id_list)))
        if card.column is None:
            card.archived = True
            card.others.append(("List", lists[source.id_list].name))
    add_cards(board, cards, None)
    board.remarks += reader.remarks()


class _CardReader:
    """An export keeps comments, checklists and names apart from the cards."""

    def __init__(self, export: _Board) -> None:
        self._members = {member.id: member.name for member in export.members}
        self._labels = {label.id: label for label in export.labels}
        self._fields = {field.id: field.name for field in export.custom_fields}
        self._options = {o.id: o.value for f in export.custom_fields for o in f.options or ()}
        self._checklists = defaultdict[str, list[_Checklist]](list)
        for checklist in sorted(export.checklists, key=_by_position):
            self._checklists[checklist.id_card].append(checklist)
        self._comments = defaultdict[str, list[str]](list)
        self._other_actions = self._missing_comments = 0
        oldest_first = reversed(export.actions)
        for action in sorted(oldest_first, key=attrgetter("date")):
            text, card, author = action.data.text, action.data.card, action.member_creator
            if action.type in ("commentCard", "copyCommentCard") and text and card:
                name = author.name if author else None
                self._comments[card.id].append(signed(text, name, action.date[:10]))
            else:
                self._other_actions += 1

    def card(self, source: _Card, where: str, column: str | None) -> Card:
        card = Card(where, source.name, column, source.desc or "", archived=source.closed)
        card.due = source.due
        card.assignees = [self._members.get(id, id) for id in source.id_members]
        labels = source.labels or [self._labels.get(id, _Label(name=id)) for id in source.id_labels]
        card.labels = [text for label in labels if (text := label.name or label.color)]
        card.checklist = self._checklist(self._checklists.pop(source.id, []))
        card.comments = self._comments.pop(source.id, [])
        for file in source.attachments:
            card.attachments.append(" ".join(dict.fromkeys(filter(None, [file.name, file.url]))))
        if source.badges:
            card.votes = source.badges.votes
            self._missing_comments += max(0, source.badges.comments - len(card.comments))
        others = [
            ("Start", (source.start or "")[:10]),
            ("Done", "true" if source.due_complete else None),
            ("Location", source.location_name),
            ("Location", source.address),
        ]
        for item in source.custom_field_items:
            name = self._fields.get(item.id_custom_field, item.id_custom_field)
            held = item.value or self._options.get(item.id_value or "") or {}
            others += [(name, str(value)) for value in held.values() if value is not None]
        card.others = [(name, text) for name, text in others if text]
        return card

    def _checklist(self, checklists: list[_Checklist]) -> list[Item]:
        """A card has one checklist. So each of several is an item that holds its own."""
        headed = []
        for checklist in checklists:
            items = list(map(self._item, sorted(checklist.check_items, key=_by_position)))
            headed.append(Item(checklist.name, bool(items) and all(i.done for i in items), items))
        return headed[0].items if [each.text for each in headed] == ["Checklist"] else headed

    def _item(self, item: _CheckItem) -> Item:
        member = item.id_member and self._members.get(item.id_member, item.id_member)
        details = ", ".join(filter(None, [member, item.due and f"due {item.due[:10]}"]))
        return Item(item.name + f" ({details})" * bool(details), item.state == "complete")

    def remarks(self) -> list[str]:
        """Call it after the last card."""
        strays = sum(map(len, self._comments.values())) + sum(map(len, self._checklists.values()))
        counts = {
            "comments that Trello counts but left out of its export": self._missing_comments,
            "comments and checklists of cards that are not in the file": strays,
            "entries of Trello's activity log": self._other_actions,
        }
        return [f"not on the board: {what} ({n:,})" for what, n in counts.items() if n]
