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

# Needs the programs that .ci/install-programs installs.
test-system: .venv/.system .venv/kserve
	PATH="$$PATH:$(CURDIR)/.venv/programs/bin" $(BIN)/pytest -q tests/system

# KServe's client needs an older pandas than whyso is tested with.
.venv/kserve: | $(BIN)/python
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet kserve==0.21.0 || (rm -r $@; false)

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Each stamp stands for one installed extra.
.venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
