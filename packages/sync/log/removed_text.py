"""The removed characters of a board's shared texts, which only the server may have.

An undo brings removed characters back, and the server must check that they are what was typed. So
the server's own texts keep each character that is removed. A user who never saw those characters
must not get them, so every state that leaves the server is stripped of them.
"""

from ...crdt.doc import Doc
from ...crdt.dots import Id
from ...crdt.fugue.removals import stripped
from ...crdt.fugue.value import (
    FOR_GOOD,
    TEXT_PREFIX,
    Characters,
    coalesced,
    glued_stretches,
    is_text,
)
from ...crdt.state import State


def keeping_removed_text(delta: State, doc: Doc) -> State:
    """An operation's delta, with the characters that it is about to take out of a text's runs."""
    texts = {
        key: {id: _keeping(text, doc, id, key) for id, text in delta.fields[key].items()}
        for key in filter(is_text, delta.fields)
    }
    return delta._replace(fields={**delta.fields, **texts}) if texts else delta


def _keeping(delta: Characters, doc: Doc, id: Id, key: str) -> Characters:
    runs, removals, marks, kept = delta
    if not removals:
        return delta
    text = doc.text(id, key.removeprefix(TEXT_PREFIX))
    standing = coalesced([r for r in removals if r[3] % 2 and r[4] != FOR_GOOD])
    return runs, removals, marks, glued_stretches([*kept, *text.in_runs(standing)])


def without_removed_text(state: State) -> State:
    texts = {
        key: {id: stripped(tuple(text)) for id, text in held.items()}
        for key, held in state.fields.items()
        if is_text(key)
    }
    return state._replace(fields={**state.fields, **texts})


def removes_characters(delta: State) -> bool:
    texts = (text for key in filter(is_text, delta.fields) for text in delta.fields[key].values())
    return any(removals for _, removals, _, _ in texts)
