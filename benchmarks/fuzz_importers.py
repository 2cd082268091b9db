"""Coverage-guided fuzzing of one importer. It needs atheris, and is no part of CI.

    python benchmarks/fuzz_importers.py json|md|csv CORPUS_FOLDER -max_total_time=600

Other arguments go to libFuzzer. Any bytes must give an `ExchangeError` or a board. A board must be
one that a store takes, and its export in the same format must import as the same board.
"""

import json
import random
import resource
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import atheris

import dotboard.sync.room.room  # noqa: F401 - first, so that only the importers are instrumented
from dotboard.crdt import Replica
from dotboard.crdt.operation import read_operation

with atheris.instrument_imports(include=["dotboard"]):
    from dotboard.exchange import ExchangeError, Imported, export_board, read_board

MEMORY_MB = 1024
MAX_CHECKED_OPERATIONS = 300  # "99999 votes" is a short way to a large board

NOTES = """---
title: Sprint 12
---
2024-03-01

Start
-----
1. Pair *(2 votes, color: pink, x.at: [1&#44;2])*
   on reviews\\
   - Twice *(variant)*
• **Tools** *(group, 3 votes)*
  - Lint &amp; `format`<br>é *(1 vote)*
  - ~~Old~~ *(deleted)*

**🛑 Stop:**
-meetings
> <!-- a comment -->

```
code
```
| Mad | Sad |
|---|---|
| a \\| b | [x] c |

## Идеи <!-- id: ideas -->
### Later
Some prose.
## Actions
- [x] Cache *(assignee: ann)*
"""
DISCUSSED = """# Team
- Participants: 2
## Mad (2 notes)
What annoyed you?
- Builds _(Ann, 3 votes)_
  - Slow (1 vote)
    - Why? *(comment)*
      - 👍 *(reaction, active: no)*
## Attendance
- [x] Ann
## Next steps
- [Bob] Cache *(about: Slow)*
  - Ask ops
"""
KANBAN = {
    "version": 2,
    "mode": "kanban",
    "columns": [{"id": "a"}],
    "entities": [
        {"id": "a:1", "kind": "card", "column": "a", "values": {"title": "A"}, "votes": 1},
        {"kind": "comment", "values": {"on": "a:2", "text": "B"}, "concurrent": {"text": ["C"]}},
    ],
    "absent": ["a:2"],
}
TABLES = [
    'sep=;\nRetro;;\n\nStart;Stop;Actions\n"a\nb";\'=1;[ ] c\n',
    "Category\tNote\tAuthor\tGroup\tVotes\tDone\nStart\tCafé\tann\tTools\t2\t\n",
    "Went well,Votes Went well,Actions,Votes\na,4,b,2\n",
    "id,text,list,stack,voting_0,Board Name\n1,a,c,null,3,T\n2,b,c,1,1,T\n"
    "\nWork Items\nTitle,Who\nd,e",
    "noteGroup,votes,type,prompt,content\nG,3,Note,Stop,a\nG,3,Note,Stop,b\nG,3,Task,,c\n",
]
WORDS = [
    *(f'"{word}":' for word in ("kind", "id", "place", "group", "votes", "variants", "x.a")),
    *(f'"{word}":' for word in ("values", "concurrent", "absent", "deleted", "on", "about")),
    *("null", "true", "[]", "{}", '""', "1e9", "-1", r"\u0000", r"\ud800", '"_server:1"'),
    *("*(empty)*", "*(variant)*", "*(group)*", "<!-- id: a -->", "&#13;", "\n===\n", "- [ ] "),
    *("\n# ", "\n## ", "Start", "Actions", "variant 2", "column id", "board", "group", "\ufeff"),
]
ODD_VALUES = [None, True, 0, -1, 2**53, 0.5, "", "\0", "\ud800", "a:1", "_server:1", [], [[]], {}]


def exported(board: Imported, format: str) -> str:
    replica = Replica("fuzzer", schema=board.schema)
    for delta in board.deltas:
        replica.apply(delta)
    return export_board(replica.view(), board.settings, format)


def check(data: bytes, format: str) -> None:
    if len(data) % 16:  # guessing at an encoding is slow, so most inputs are made UTF-8
        data = data.decode(errors="ignore").encode()
    try:
        board = read_board(data, format=format)
    except ExchangeError as error:
        str(error).encode()
        return
    if len(board.deltas) > MAX_CHECKED_OPERATIONS:
        return
    dots = [read_operation(delta).dot for delta in board.deltas]
    assert len(set(dots)) == len(dots)
    text = exported(board, format)
    again = exported(read_board(text.encode(), format=format), format)
    assert again == text, f"{text!r} came back as {again!r}"


def mutate_json(data: bytes, max_len: int, seed: int) -> bytes:
    """Most changes of a byte only break the syntax, so half the time a value is changed."""
    rng = random.Random(seed)
    try:
        document = json.loads(data)
        slots = list(slots_of(document))
    except (ValueError, RecursionError):
        slots = []
    if not slots or rng.random() < 0.5:
        return bytes(atheris.Mutate(data, max_len))
    (parent, key), (donor, name) = rng.choice(slots), rng.choice(slots)
    copied = json.loads(json.dumps(donor[name]))
    match rng.randrange(4):
        case 0:
            del parent[key]
        case 1:
            parent[key] = rng.choice(ODD_VALUES)
        case 2 if isinstance(parent, list):
            parent.append(parent[key])
        case _:
            parent[key] = copied
    return json.dumps(document).encode()[:max_len]


def slots_of(node: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from slots_of(node[key])


def sow(corpus: Path, format: str) -> Path:
    """Write the first inputs, and a dictionary of tokens."""
    corpus.mkdir(parents=True, exist_ok=True)
    documents = ['{"version": 1, "columns": [{"id": "a"}]}', json.dumps(KANBAN)]
    seeds = {"md": [NOTES, DISCUSSED], "csv": TABLES, "json": documents}
    texts = [
        *seeds[format],
        *(exported(read_board(t.encode()), format) for t in (NOTES, DISCUSSED)),
    ]
    if format == "json":
        texts.append(exported(read_board(documents[1].encode()), format))
    for number, text in enumerate(texts):
        (corpus / f"seed-{number}").write_bytes(text.encode())
    (corpus / "seed-utf-16").write_bytes(texts[0].encode("utf-16"))
    spelled = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS)
    words = corpus.with_name(f"{corpus.name}.dict")
    words.write_text("".join(f'"{word}"\n' for word in spelled))
    return words


def main(format: str, corpus: str, *options: str) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (2 * MEMORY_MB << 20, 2 * MEMORY_MB << 20))
    defaults = [
        f"-dict={sow(Path(corpus), format)}",
        f"-rss_limit_mb={MEMORY_MB}",
        "-max_len=4096",
        "-timeout=120",
        "-print_final_stats=1",
    ]
    mutator = {"custom_mutator": mutate_json} if format == "json" else {}
    arguments = [sys.argv[0], corpus, *defaults, *options]
    atheris.Setup(arguments, lambda data: check(data, format), **mutator)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
