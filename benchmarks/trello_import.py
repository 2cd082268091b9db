"""How the cost of `dotboard import` grows from a Trello export of 1,000 cards to one of 10,000.

    python benchmarks/trello_import.py

Each import is the real command, into a new SQLite store. The cost of importing one card, which is
that of starting Python, is taken off before the two are compared. It fails if ten times the cards
cost more than twelve times the CPU time or the peak memory. It needs Linux.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

MAX_RATIO = 12
RUNS = 3


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


def export(count: int) -> dict[str, Any]:
    """Each card has a description, a member, a label, a date, a comment and three items."""
    ids = [f"{number:024x}" for number in range(count)]
    member = {"id": "m", "fullName": "Ann Lee"}
    return {
        "name": "Benchmark",
        "members": [member],
        "lists": [{"id": f"l{n}", "name": f"List {n}", "pos": n} for n in range(8)],
        "cards": [
            {
                "id": id,
                "name": f"Card number {n}",
                "desc": f"What card {n} is about. " * 8,
                "idList": f"l{n % 8}",
                "pos": n * 7919 % count,
                "closed": n % 10 == 9,
                "due": "2027-03-04T11:00:00.000Z",
                "idMembers": ["m"],
                "labels": [{"name": f"label {n % 6}"}],
            }
            for n, id in enumerate(ids)
        ],
        "checklists": [
            {"idCard": id, "name": "Checklist", "checkItems": [{"name": step} for step in "abc"]}
            for id in ids
        ],
        "actions": [
            {
                "type": "commentCard",
                "memberCreator": member,
                "data": {"text": "Looks fine", "card": {"id": id}},
            }
            for id in ids
        ],
    }


def cost_of(file: Path) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        store = f"sqlite:///{folder}/boards.db"
        command = [sys.executable, "-m", "dotboard", "import", str(file), "--store", store]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def main() -> None:
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for count in (1, 1_000, 10_000):
            (file := Path(folder, "trello.json")).write_text(json.dumps(export(count)))
            costs.append(cost := min(cost_of(file) for _ in range(RUNS)))
            print(f"{count:>6,} cards: {cost.cpu_s:5.1f} s of CPU, {cost.peak_mb:4.0f} MB")
    cpu, memory = (
        (large - base) / (small - base) for base, small, large in zip(*costs, strict=True)
    )
    print(f"ten times the cards: {cpu:.1f} times the CPU time, {memory:.1f} times the memory")
    sys.exit(max(cpu, memory) > MAX_RATIO)


if __name__ == "__main__":
    main()
