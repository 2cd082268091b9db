"""Running the faults is slow, so only `make test-faults` collects the tests that do."""

import os

collect_ignore = (
    [] if os.environ.get("DOTBOARD_TEST_FAULTS") else ["test_laws.py", "test_simulator.py"]
)
