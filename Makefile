PYTHON ?= python3
BIN := .venv/bin

LOWEST ?= $(or $(TMPDIR),/tmp)/dualtune-lowest
PYTEST_ARGS ?= -n auto --dist loadfile

.PHONY: demo test test-lowest

demo: .venv/installed
	$(BIN)/dualtune demo

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/pytest -n auto --dist loadfile

# The tests on the lowest version that pyproject.toml allows of each dependency.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pip install --quiet --no-deps .
	$(LOWEST)/bin/pytest $(PYTEST_ARGS)

$(LOWEST)/installed: pyproject.toml
	$(PYTHON) -m venv $(LOWEST)
	grep -oE '"[][[:alnum:]_-]+>=[0-9.]+' $< | sed -E 's/"|\[.*\]//g; s/>=/==/' > $(LOWEST)/floors.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/floors.txt '.[dev]'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
