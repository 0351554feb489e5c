name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: pyproject.toml
      - name: Install micromamba, with which the tests get llama-server and Tesseract
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Cache Ollama, llama-server, Tesseract and the tiny models
        uses: actions/cache@v5
        with:
          path: .cache
          key: real-${{ runner.os }}-${{ hashFiles('bot/setup/install.py', 'bot/setup/releases.py', 'bot/setup/demo.py', 'tests/real/*.py') }}
      - run: make test
        env:
          # The tests on real models then fail where they would otherwise skip.
          CI: "true"

  test-newest:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install micromamba, with which make gets the newest Python
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: make test-newest
