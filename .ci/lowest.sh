#!/usr/bin/env bash
# Runs the demo and a part of the tests on the lowest version of each dependency that pyproject.toml
# allows, and on the oldest PostgreSQL that the store accepts. What those dependencies need in turn
# is at its newest, as it would be for a user. Run `make .venv/.installed` first.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=.venv/lowest

lowest_versions() {
  .venv/bin/python - <<'PYTHON'
import pathlib, tomllib

project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
wanted = [extras[name] for name in ("files", "postgres", "semantic", "testing")]
for needed in sum(wanted, project["dependencies"]):
    assert ">=" in needed, f"{needed} has no lower bound"
    print(needed.replace(">=", "==", 1))
PYTHON
}

.venv/bin/pip install --quiet -c constraints.txt uv
.venv/bin/uv venv --quiet --clear --python .venv/bin/python "$venv"
lowest_versions >"$venv/requirements.txt"
.venv/bin/uv pip install --quiet --python "$venv" -r "$venv/requirements.txt" -e . \
  pytest pytest-asyncio pytest-timeout pytest-xdist

if command -v micromamba >/dev/null; then
  oldest=$("$venv/bin/python" -c \
    'from dotboard.store.postgres.connection import OLDEST_VERSION; print(OLDEST_VERSION)')
  unset DOTBOARD_TEST_POSTGRES DOTBOARD_TEST_PGBOUNCER
  POSTGRES_FROM_CONDA=$oldest source .ci/postgres.sh
else
  echo "The oldest PostgreSQL is not tested, since micromamba is not installed." >&2
  source .ci/postgres.sh
fi

"$venv/bin/dotboard" demo >/dev/null
DOTBOARD_NO_SKIPS=1 "$venv/bin/pytest" -q -n auto -k "not pooler and not pgbouncer and not s3" \
  tests/store/test_{acceptance,postgres_settings}.py \
  tests/server/files \
  tests/search/test_{queries,semantic}.py \
  tests/cli/test_{chunk,copy,import_export}.py \
  tests/client/test_reconnecting.py tests/server/test_{embedding,metrics}.py \
  tests/protocol/test_state_codec.py tests/schema/test_json.py
