PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
BIN := .venv/bin

.PHONY: install demo test test-lowest test-newest lint test-system

install: .venv/.train

demo: .venv/.train
	$(BIN)/whyso serve --demo

test: .venv/.test
	$(BIN)/pytest -q -n auto

test-lowest test-newest: test-%: .venv/%/.test
	.venv/$*/bin/pytest -q -n auto

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs the programs that .ci/install-programs installs.
test-system: .venv/.system .venv/kserve
	PATH="$$PATH:$(CURDIR)/.venv/programs/bin" $(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder tests/system

# KServe's client needs an older pandas than whyso is tested with.
.venv/kserve: | $(BIN)/python
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet kserve==0.21.0 || (rm -r $@; false)

# The lowest version of each dependency that pyproject.toml allows.
.venv/lowest/.test: pyproject.toml constraints.txt .ci/lowest-versions
	$(PYTHON) -m venv --clear $(@D)
	$(PYTHON) .ci/lowest-versions > $(@D)/constraints.txt
	$(@D)/bin/pip install --quiet --constraint $(@D)/constraints.txt --editable '.[test]'
	touch $@

.venv/newest/.test: pyproject.toml constraints.txt
	$(NEWEST_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Each stamp stands for one installed extra.
.venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
