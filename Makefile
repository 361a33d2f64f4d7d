PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: run test test-long lint

run: $(VENV)/.installed
	@$(BIN)/harness run

test: $(VENV)/.installed-test
	$(BIN)/pytest --numprocesses auto --dist loadfile -m "not long"

test-long: $(VENV)/.installed-test
	$(BIN)/pytest --numprocesses auto -m long

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and \
		"harness needs Python 3.15 or newer. Try: make PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

$(VENV)/.installed-test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[test]"
	@touch $@

$(VENV)/.installed-lint: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[test,lint]"
	@touch $@
