PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint test-system

install: .venv/.train

demo: .venv/.train
	$(BIN)/whyso serve --demo

test: .venv/.test
	$(BIN)/pytest -q -n auto

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs the programs that .ci/run installs.
test-system: .venv/.system
	$(BIN)/pytest -q tests/system

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Each stamp stands for one installed extra.
.venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
