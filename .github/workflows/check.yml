name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the tests run the clients of release 0.1, from its commit
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: mamba-org/setup-micromamba@v2 # for the oldest PostgreSQL
      - run: make check
        env:
          DOTBOARD_TEST_CHROMIUM: google-chrome # Ubuntu has Chromium only as a snap
          DOTBOARD_TEST_FIREFOX: firefox # and no firefox-esr
