"""These tests match exact source text, so only `make test-faults` collects them."""

import os

collect_ignore_glob = [] if os.environ.get("DOTBOARD_TEST_FAULTS") else ["test_*.py"]
