"""One chart: for each row, how many times better or worse dotboard is than its rival."""

from pathlib import Path

from matplotlib.figure import Figure as Canvas

from .results import Results, times
from .rows import ROWS

_WINS, _LOSES, _INK = "#2166ac", "#d6604d", "#222222"
_TICKS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50)


def draw(results: Results, path: Path) -> None:
    size = max(results.replicas, default=0)
    measured = results.replicas.get(size, {}) | results.text | results.server
    canvas = Canvas(figsize=(9, 1.5 + 0.36 * len(measured)), layout="constrained")
    axes = canvas.subplots()
    labels, ends = [], [_TICKS[0], _TICKS[-1]]
    for at, (key, figures) in enumerate(measured.items()):
        row = ROWS[key]
        ratio = row.advantage(figures)
        axes.barh(at, ratio.value - 1, 0.62, left=1, color=_WINS if ratio.value >= 1 else _LOSES)
        outcome = f"{times(ratio)} {row.rival(figures)}"
        axes.text(1.01, at, outcome, transform=axes.get_yaxis_transform(), va="center")
        labels.append(row.title)
        ends.append(ratio.value)

    axes.set_xscale("log")
    axes.set_xlim(min(ends) / 1.2, max(ends) * 1.2)
    axes.set_xticks(_TICKS, [f"{tick:g}×" for tick in _TICKS])
    axes.set_yticks(range(len(labels)), labels)
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.axvline(1, color=_INK, linewidth=0.8, zorder=1.5)
    axes.grid(axis="x", color="#e5e5e5")
    axes.set_axisbelow(True)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_xlabel("left of 1×, dotboard loses; right of it, dotboard wins")
    canvas.suptitle("dotboard against its rival on each row" + f", {size:,} stickers" * bool(size))
    canvas.savefig(path, dpi=110)
