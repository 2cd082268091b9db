"""Coverage-guided fuzzing of what a client can send, and of what a disk can hold.

    pip install atheris
    python -m benchmarks.fuzz_decoders msgpack|json|state|schema [--seconds N] [libFuzzer options]

Any error but `ProtocolError` or `SchemaError`, a slow input or too much memory stops the run, and
leaves the input in a file. Give that file as an argument to replay it.
"""

import argparse
import random
import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["dotboard"]):
    from .fuzzing import mutation, schema, state, wire

MEMORY_MB = 512
MAX_INPUT_BYTES = 16_384


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("target", choices=["msgpack", "json", "state", "schema"])
    parser.add_argument("--seconds", type=int, default=600)
    args, rest = parser.parse_known_args()

    codec = mutation.JSON if args.target in ("json", "schema") else mutation.MSGPACK
    if args.target == "state":
        seeds, check = state.seeds(), state.check
    elif args.target == "schema":
        seeds, check = schema.seeds(), schema.check
    else:
        seeds, check = wire.seeds(), partial(wire.check, text=args.target == "json")
    donors = [node for seed in seeds for node in mutation.nodes(seed)]

    def mutate(data: bytes, max_size: int, seed: int) -> bytes:
        changed = mutation.reshape(data, codec, donors, random.Random(seed))
        return changed if changed and len(changed) <= max_size else atheris.Mutate(data, max_size)

    # libFuzzer sees only memory that is touched. This also stops a claim that is merely made.
    resource.setrlimit(resource.RLIMIT_AS, (4 * MEMORY_MB << 20,) * 2)
    options = [
        f"-max_total_time={args.seconds}",
        f"-max_len={MAX_INPUT_BYTES}",
        f"-rss_limit_mb={MEMORY_MB}",
        "-timeout=30",
        "-print_final_stats=1",
    ]
    if all(option.startswith("-") for option in rest):
        corpus = Path(tempfile.mkdtemp(prefix=f"fuzz-{args.target}-"))
        for number, seed in enumerate(seeds):
            (corpus / str(number)).write_bytes(codec.dump(seed))
        rest.append(str(corpus))
    atheris.Setup([sys.argv[0], *options, *rest], lambda data: check(data), custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
