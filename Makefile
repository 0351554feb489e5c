PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
BIN := .venv/bin
NEWEST_PYTHON := 3.14
NEWEST := .cache/python-$(NEWEST_PYTHON)
MAIN_SUITE := --numprocesses 3 --dist loadfile -m "not real"
# Builds write to standard error and read nothing, so `echo question | make run` is a clean pipe.
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check </dev/null >&2

.PHONY: run voice ocr mcp search test test-newest lint format docs model recall-model tool-model gate bench

run: .venv/.runtime
	@$(BIN)/strelka

voice: .venv/.runtime
	@$(INSTALL) --editable '.[voice]'
	@echo "Installed. The next \`make run\` gets the Whisper model." >&2

ocr: .venv/.runtime
	@$(BIN)/strelka install-ocr

mcp: .venv/.runtime
	@$(INSTALL) --editable '.[mcp]'
	@echo "Installed. Declare your servers in strelka.toml: see docs/tools.md." >&2

search: .venv/.runtime
	@$(INSTALL) --editable '.[search]'
	@echo "Installed. Search now works with no server of your own: see docs/web.md." >&2

test: lint
	$(BIN)/pytest $(MAIN_SUITE)
	$(BIN)/pytest -m real

# A newer Python also gets newer releases of some libraries.
test-newest: $(NEWEST)/.development
	$(NEWEST)/bin/python -m pytest $(MAIN_SUITE)

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo --no-cache
	$(BIN)/python -m scripts.references --check
	$(BIN)/python -m scripts.links
	$(BIN)/mypy

format: .venv/.development
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

docs: .venv/.runtime
	$(BIN)/python -m scripts.references

model: .venv/.training
	OMP_NUM_THREADS=1 $(BIN)/python -m training.routing.train

recall-model: .venv/.training
	$(BIN)/python -m training.recall.train
	$(BIN)/python -m training.history.train
	$(BIN)/python -m training.extraction.train
	$(BIN)/python -m training.profile.train

tool-model: .venv/.training
	OMP_NUM_THREADS=1 $(BIN)/python -m training.tools.train

gate: .venv/.training
	OMP_NUM_THREADS=1 $(BIN)/python -m training.actions.train
	OMP_NUM_THREADS=1 $(BIN)/python -m training.web.train

bench: .venv/.runtime
	@$(INSTALL) --editable '.[bench]'
	@$(BIN)/python -m benchmarks.speed $(PARTS)

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Strelka needs Python 3.11 or newer." >&2; exit 1; }
	@$(PYTHON) -m venv .venv >&2

.venv/.runtime: pyproject.toml | $(BIN)/pip
	@echo "Installing Strelka into .venv" >&2
	@$(INSTALL) --editable .
	@touch $@

.venv/.training: pyproject.toml | $(BIN)/pip
	@echo "Installing Strelka and scikit-learn into .venv" >&2
	@$(INSTALL) --editable '.[train]'
	@touch $@ .venv/.runtime

.venv/.development: pyproject.toml | $(BIN)/pip
	@echo "Installing Strelka and its development tools into .venv" >&2
	@$(INSTALL) --editable '.[dev,mcp,search,train,voice]'
	@touch $@ .venv/.runtime .venv/.training

$(NEWEST)/bin/python:
	@command -v micromamba >/dev/null || { echo "This needs micromamba; \`make test\` does not." >&2; exit 1; }
	@echo "Installing Python $(NEWEST_PYTHON) into $(NEWEST)" >&2
	@micromamba create --yes --quiet --prefix "$(CURDIR)/$(NEWEST)" --channel conda-forge python=$(NEWEST_PYTHON) pip >&2

$(NEWEST)/.development: pyproject.toml | $(NEWEST)/bin/python
	@$(NEWEST)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev,mcp,search,train,voice]' </dev/null >&2
	@touch $@
