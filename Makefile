PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-prop test-sim test-faults coverage lint lint-js check soak bench bench-js

demo: .venv/.installed
	$(BIN)/dotboard demo

test: .venv/.installed
	$(BIN)/pytest -n auto

test-prop: .venv/.installed
	$(BIN)/pytest -n auto tests/properties

test-sim: .venv/.installed
	$(BIN)/pytest -n auto tests/sim

# Not part of CI, since these faults match exact source text and go stale in a refactoring.
test-faults: .venv/.installed
	DOTBOARD_TEST_FAULTS=1 $(BIN)/pytest -n auto tests/faults

coverage: .venv/.installed
	$(BIN)/pytest -q -n auto tests/schema tests/crdt tests/text \
		tests/properties/test_any_state.py tests/properties/test_any_schema.py \
		tests/properties/test_text_laws.py tests/protocol/test_text_codec.py \
		tests/protocol/test_fast_paths.py \
		--cov=packages/schema --cov=packages/crdt --cov=packages/text --cov-branch --cov-fail-under=100 \
		--cov-report=term-missing:skip-covered

lint: .venv/.semantic
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict packages
	$(BIN)/mypy --strict -c "import dotboard" # as a program does, through the editable install
	$(BIN)/lint-imports

bench: .venv/.installed benchmarks/hocuspocus/node_modules/.installed
	$(BIN)/pip install --quiet -c constraints.txt -e ".[bench]"
	$(BIN)/python -m benchmarks.board $(ARGS)

bench-js: benchmarks/yjs/node_modules/.installed
	node benchmarks/yjs/view.js $(ARGS)

lint-js: node_modules/.installed
	npm run --silent lint

check:
	bash .ci/run

# Hours long, and different each time. A failure prints what replays it.
SEEDS ?= 10000
soak: .venv/.installed
	HYPOTHESIS_PROFILE=soak $(BIN)/pytest -n auto --timeout 0 -m hypothesis
	$(BIN)/dotboard sim --profile all --seeds $(SEEDS) --seed $$($(BIN)/python -c "import secrets; print(secrets.randbits(31))")
	$(BIN)/python -m tests.gate.small_scope

.venv/.installed: pyproject.toml setup.py package.json constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

# mypy reads the types of this extra's packages.
.venv/.semantic: .venv/.installed
	$(BIN)/pip install --quiet -c constraints.txt -e ".[semantic]"
	touch $@

node_modules/.installed: package.json
	npm install --no-audit --no-fund
	touch $@

benchmarks/hocuspocus/node_modules/.installed: benchmarks/hocuspocus/package.json
	cd benchmarks/hocuspocus && npm install --no-audit --no-fund --no-package-lock
	touch $@

benchmarks/yjs/node_modules/.installed: benchmarks/yjs/package.json
	cd benchmarks/yjs && npm install --no-audit --no-fund --no-package-lock
	touch $@

examples/react_app/node_modules/.installed tests/browser/bounds/node_modules/.installed: \
		%/node_modules/.installed: %/package.json
	cd $* && npm install --no-audit --no-fund
	touch $@
