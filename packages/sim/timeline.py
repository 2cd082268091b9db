"""Draws a run as one HTML page: a lane for each replica, and time going down."""

import re
from html import escape
from string import Template

from .events import TimelineEvent
from .model.markers import TAG
from .nodes.host import Host
from .nodes.users import server_names, users_by_device
from .run import Report, run
from .trace import Trace

MAX_ROWS = 5_000
"""A longer run shows its end, which is where a violation is."""

_LANE_PX = 170
_LABEL_LEN = 300
_ACTOR = re.compile(rf"{TAG}([0-9a-f]{{4}})[0-9a-f]{{6}}")

_PAGE = Template("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>$title</title>
<style>
:root { color-scheme: light dark; --paper: #fff; --ink: #1c2128; --faint: #d5dae0;
  --op: #0b62c4; --message: #626c77; --store: #17753a; --fault: #c02a1c; --calm: #7a45c0 }
@media (prefers-color-scheme: dark) { :root { --paper: #14181d; --ink: #e4e9ee; --faint: #343c45;
  --op: #6db3ff; --message: #9aa5b1; --store: #5fd387; --fault: #ff8577; --calm: #c7a3ff } }
body { margin: 0; background: var(--paper); color: var(--ink);
  font: 13px/22px system-ui, sans-serif }
header, footer { padding: 14px 24px } h1 { font-size: 19px; margin: 0 } p { margin: 4px 0 }
header span { margin-right: 14px }
main { min-width: calc(${width}px + 420px) }
nav { position: sticky; top: 0; z-index: 2; display: flex; padding-left: 40px; font-weight: 600;
  background: var(--paper); border-bottom: 1px solid var(--faint) }
nav b { flex: 0 0 ${lane}px; text-align: center; padding: 6px 0 }
ol { list-style: none; margin: 0; padding: 6px 0; background: repeating-linear-gradient(90deg,
  transparent 0 ${half}px, var(--faint) 0 calc(${half}px + 1px), transparent 0 ${lane}px)
  40px 0 / ${width}px 100% no-repeat }
li { position: relative; height: 24px; white-space: nowrap } li:hover { background: #8882 }
li > * { position: absolute; overflow: hidden; text-overflow: ellipsis }
small { width: 48px; text-align: right; color: var(--message) }
li span { margin-left: -5px; max-width: 480px; background: var(--paper) }
li span::before { content: "● " }
i { height: 18px; border-bottom: 1px solid; font: 11px/18px system-ui, sans-serif;
  text-align: center; padding: 0 10px; box-sizing: border-box }
em { top: 8px; font: 10px/20px sans-serif; transform: translateX(-50%) }
.op { color: var(--op) } .message { color: var(--message) } .store { color: var(--store) }
.fault { color: var(--fault); font-weight: 600 } .calm { color: var(--calm); font-weight: 600 }
</style>
<header>
<h1>$title</h1>
<p>$verdict</p>
<p><span class="op">● operation</span><span class="message">→ frame, as it arrives</span>
<span class="store">● store</span><span class="fault">● fault</span>$note</p>
</header>
<main><nav>$lanes</nav><ol>
$rows
</ol></main>
<footer>$verdict</footer>
</html>
""")


def draw(trace: Trace) -> str:
    timeline: list[TimelineEvent] = []
    report = run(trace, Host(), timeline=timeline)
    clients = list(users_by_device(trace))
    middle = (len(clients) + 1) // 2  # servers in the middle keep the arrows short
    lanes = [*clients[:middle], *server_names(trace), *clients[middle:]]
    # Every run begins with the same greetings. They matter only if it ended there.
    shown = ([event for event in timeline if event.step] or timeline)[-MAX_ROWS:]
    return _PAGE.substitute(
        title=escape(f"dotboard sim: profile {trace.profile}, seed {trace.seed}"),
        verdict=_verdict(report, len(trace.steps)),
        note=f"The last {MAX_ROWS:,} events are shown." if len(shown) == MAX_ROWS else "",
        lanes="".join(f"<b>{escape(lane)}</b>" for lane in lanes),
        rows="\n".join(_row(event, lanes) for event in shown),
        lane=_LANE_PX,
        half=_LANE_PX // 2,
        width=_LANE_PX * len(lanes),
    )


def _verdict(report: Report, steps: int) -> str:
    size = f"{steps:,} steps, {report.ops:,} operations, {report.accepted:,} accepted."
    if report.violation is None:
        return f'<b class="store">Held.</b> {size}'
    checker, message = report.violation
    return f'<b class="fault">Violated ({escape(checker)}): {_text(message)}.</b> {size}'


def _row(event: TimelineEvent, lanes: list[str]) -> str:
    label = _text(event.label)
    at, source = (
        40 + _LANE_PX * lanes.index(lane) + _LANE_PX // 2
        for lane in (event.lane, event.source or event.lane)
    )
    if event.source is None:
        mark = f'<span style="left:{at}px">{label}</span>'
    else:
        line = f'<i style="left:{min(at, source)}px;width:{abs(at - source)}px">{label}</i>'
        mark = f'{line}<em style="left:{at}px">{"▶" if at > source else "◀"}</em>'
    return f'<li class="{event.kind}" title="{label}"><small>{event.step}</small>{mark}</li>'


def _text(label: str) -> str:
    """Four digits tell one run's actors apart well enough to read."""
    short = _ACTOR.sub(r"\1", label[: 2 * _LABEL_LEN])
    return escape(short if len(short) <= _LABEL_LEN else f"{short[:_LABEL_LEN]}…")
