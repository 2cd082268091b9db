"""A large state's texts as columns. Counters are stored as differences, which are small."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from pydantic import TypeAdapter, ValidationError

from ..crdt.dots import Id
from ..crdt.fugue.value import Characters, Ids, Range, Run
from ..pacing import paced
from .errors import ProtocolError, from_validation
from .types import STRICT, Index, Many, parse_state

Texts: TypeAlias = Mapping[str, Mapping[Id, Characters]]


class _Columns(NamedTuple):
    """A gap is a first counter less the end of the previous run or range, even another actor's."""

    texts: Many[tuple[str, str, Index, Index, Any, Index]]
    """Each text's key and entity, how many runs and removals it has, its marks, and how many
    stretches it keeps."""
    actors: Many[str]
    writers: Many[Index]
    gaps: Many[int]
    lengths: Many[int]
    neighbours: Many[Index]
    """Twice the position of the hook's actor in `actors`, plus its side."""
    reaches: Many[int]
    """The hook's counter less that of the last hook on the same actor."""
    dropped: Many[int]
    """How many of the run's characters are removed."""
    removed_writers: Many[Index]
    removed_gaps: Many[int]
    removed_lengths: Many[int]
    characters: str
    """Of each text, those of its runs and then those that it keeps."""
    levels: Many[Index]
    removers: Many[Index]
    kept_writers: Many[Index]
    kept_gaps: Many[int]
    kept_lengths: Many[Index]


_LAYOUT = TypeAdapter(_Columns, config=STRICT)


def to_text_columns(texts: Texts) -> tuple[Any, ...]:
    listed, actors, characters = [], dict[str, int](), []
    columns: list[list[int]] = [[] for _ in range(9)]
    writers, gaps, lengths, neighbours, reaches, dropped, *of_removed = columns
    later: list[list[int]] = [[] for _ in range(5)]
    levels, removers, *of_kept = later
    for key in sorted(texts):
        for id, (runs, removals, marks, kept) in sorted(texts[key].items()):
            listed.append((key, id, len(runs), len(removals), marks, len(kept)))
            _add(runs, actors, writers, gaps, lengths)
            _add(removals, actors, *of_removed)
            _add(kept, actors, *of_kept)
            levels += [removal[3] for removal in removals]
            removers += [actors.setdefault(removal[4], len(actors)) for removal in removals]
            last: dict[str, int] = {}
            for _, _, length, (actor, counter, side), held in paced(runs):
                neighbours.append(2 * actors.setdefault(actor, len(actors)) + side)
                reaches.append(counter - last.get(actor, 0))
                last[actor] = counter
                dropped.append(length - len(held))
                characters.append(held)
            characters += [stretch[3] for stretch in kept]
    return listed, list(actors), *columns, "".join(characters), *later


def _add(ranges: tuple[Ids, ...], actors: dict[str, int], *columns: list[int]) -> None:
    (writers, gaps, lengths), end = columns, 0
    for actor, counter, length, *_ in paced(ranges):
        writers.append(actors.setdefault(actor, len(actors)))
        gaps.append(counter - end)
        lengths.append(length)
        end = counter + length


def from_text_columns(raw: object) -> Texts:
    try:
        texts = _texts(_LAYOUT.validate_python(raw))
    except ValidationError as error:
        raise from_validation("the snapshot", error) from None
    except (IndexError, ValueError):
        raise ProtocolError("the columns of the snapshot's texts do not line up") from None
    return parse_state(({}, texts, {}, {})).fields


def _texts(columns: _Columns) -> Texts:
    actors, characters, at = columns.actors, columns.characters, 0
    ranges = zip(columns.writers, columns.gaps, columns.lengths, strict=True)
    rests = zip(columns.neighbours, columns.reaches, columns.dropped, strict=True)
    gone = zip(columns.removed_writers, columns.removed_gaps, columns.removed_lengths, strict=True)
    levels = zip(columns.levels, columns.removers, strict=True)
    stretches = zip(columns.kept_writers, columns.kept_gaps, columns.kept_lengths, strict=True)
    texts: dict[str, dict[Id, Characters]] = {}
    for key, id, run_count, removal_count, marks, kept_count in columns.texts:
        runs, last = list[Run](), dict[str, int]()
        own = zip(_ranges(ranges, run_count, actors), islice(rests, run_count), strict=True)
        for own_ids, (neighbour, reach, dropped) in paced(own):
            actor = actors[neighbour // 2]
            last[actor] = counter = last.get(actor, 0) + reach
            held = characters[at : at + max(own_ids[2] - dropped, 0)]
            runs.append((*own_ids, (actor, counter, neighbour % 2), held))
            at += len(held)
        removed = zip(
            _ranges(gone, removal_count, actors), islice(levels, removal_count), strict=True
        )
        removals = tuple((*ids, level, actors[remover]) for ids, (level, remover) in removed)
        kept = []
        for ids in _ranges(stretches, kept_count, actors):
            kept.append((*ids, characters[at : at + ids[2]]))
            at += ids[2]
        texts.setdefault(key, {})[id] = tuple(runs), removals, marks, tuple(kept)
    unread = ranges, rests, gone, levels, stretches
    if at < len(characters) or any(next(rest, None) for rest in unread):
        raise ValueError
    return texts


def _ranges(rows: Iterator[tuple[int, int, int]], count: int, actors: Any) -> list[Range]:
    ranges, end = [], 0
    for writer, gap, length in paced(islice(rows, count)):
        ranges.append((actors[writer], end + gap, length))
        end += gap + length
    if len(ranges) < count:
        raise ValueError
    return ranges
