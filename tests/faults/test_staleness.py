"""`make test` runs none of the faults, but it notices when a refactoring has made one stale."""

from tests.faults import test_laws, test_simulator
from tests.planting import StalePlant, planted

PLANTS = [
    *((name, "crdt", *texts) for name, (_, *texts) in test_laws.FAULTS.items()),
    *((name, "crdt.limit_counts", *texts) for name, texts in test_laws.LIMIT_FAULTS.items()),
    *((name, f.package, f.sound, f.mistake) for name, f in test_simulator.FAULTS.items()),
]


def test_every_fault_can_be_planted_in_the_source():
    stale = []
    for name, package, sound, mistake in PLANTS:
        try:
            with planted(f"dotboard.{package}", sound, mistake):
                pass
        except (StalePlant, SyntaxError) as error:
            stale.append(f"{name}: {error}")

    assert not stale, "\n".join(["Write the same mistakes for the new code:", *stale])
