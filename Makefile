# `make quickstart VENV=path/to/env` uses an environment that you have, and the torch in it.
PYTHON ?= python3
VENV ?= .venv
CPU_TORCH ?= torch==2.13.0+cpu
BIN := $(VENV)/bin
# Compiling every module of torch and Ray would take longer than the rest of the install.
INSTALL := $(BIN)/python -m pip install -q --no-compile
# So Python must keep what it compiles, or each process that a test starts would do it again.
unexport PYTHONDONTWRITEBYTECODE
BUILD_DOCS := NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

.PHONY: quickstart test lint pytest docs

quickstart: $(VENV)/.wizard
	@set -e; run=runs/quick; n=1; \
	while [ -e $$run ]; do n=$$((n + 1)); run=runs/quick-$$n; done; \
	$(BIN)/wizard train quick --out $$run; \
	for baseline in random rule heuristic; do \
	    $(BIN)/wizard match $$run $$baseline --games 1000 --chunk 1000; \
	done

test: $(VENV)/.wizard-dev
	@$(MAKE) --no-print-directory -j2 pytest lint

lint: $(VENV)/.wizard-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BUILD_DOCS)

pytest: $(VENV)/.wizard-dev
	$(BIN)/pytest -q -n 2 --dist worksteal

docs: $(VENV)/.wizard
	$(INSTALL) -e '.[docs]'
	$(BUILD_DOCS)

# A Python that has torch lends it to the new environment.
$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed")'
	$(PYTHON) -m venv $$($(PYTHON) -c 'import torch' 2>/dev/null && echo --system-site-packages) $(VENV)

$(VENV)/.wizard: pyproject.toml | $(BIN)/python
	@$(BIN)/python -c 'import torch' 2>/dev/null \
	    || $(INSTALL) '$(CPU_TORCH)' 2>/dev/null \
	    || echo "pip found no CPU-only torch, so it installs the default build"
	$(INSTALL) -e '.[web]'
	@touch $@

$(VENV)/.wizard-dev: $(VENV)/.wizard
	$(INSTALL) -e '.[dev]'
	@touch $@
