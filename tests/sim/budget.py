"""What CI simulates. The mistakes in `faults.py` must be caught within just this."""

from dotboard.sim import simulate
from dotboard.sim.sweep import ENOUGH_OPS, ENOUGH_SEEDS

SEEDS = range(ENOUGH_SEEDS)
OPS = ENOUGH_OPS // ENOUGH_SEEDS


def runs(profile, schema=None, first=0, seeds=SEEDS):
    seeds = sorted(seeds, key=lambda seed: seed != first)
    return (simulate(seed, ops=OPS, profile=profile, schema=schema, shrink=False) for seed in seeds)
