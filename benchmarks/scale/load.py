"""One server under many connections: latency, CPU and memory, minute by minute.

    python -m benchmarks.scale.load sqlite|postgres [--seconds 600] [--rate 1000] [--server NAME]

`make bench` runs the same load for a few seconds on each server, and prints the ratios.
"""

import argparse
from contextlib import closing

from .contenders import NAMES, OURS, RELEASE, running
from .crowd import Crowd, Stint

_WARM_UP_S = 5


def _describe(stint: Stint, seconds: float) -> str:
    median, p99, worst = (stint.latency_ms(share) for share in (0.5, 0.99, 1))
    return (
        f"{stint.operations / seconds:,.0f} operations/s, median {median} ms, p99 {p99} ms,"
        f" worst {worst} ms; {stint.cpu_us:.0f} µs of CPU and {stint.bytes:.0f} bytes an operation;"
        f" {stint.resident_mb:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", choices=["sqlite", "postgres"])
    parser.add_argument("--server", choices=NAMES, default=OURS)
    parser.add_argument("--release", metavar="FOLDER", help="run another release's server")
    parser.add_argument("--boards", type=int, default=100)
    parser.add_argument("--per-board", type=int, default=10)
    parser.add_argument("--rate", type=float, default=1_000)
    parser.add_argument("--seconds", type=int, default=600)
    args = parser.parse_args()
    name = RELEASE if args.release else args.server
    with (
        running(name, args.boards, args.store, args.release) as server,
        closing(Crowd(server, args.per_board)) as crowd,
    ):
        crowd.furnish()
        crowd.work(_WARM_UP_S, args.rate)
        for start in range(0, args.seconds, 60):
            span = min(60, args.seconds - start)
            print(f"{start + span:4} s: {_describe(crowd.work(span, args.rate), span)}", flush=True)


if __name__ == "__main__":
    main()
