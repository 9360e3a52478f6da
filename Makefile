# Every target sets up its own environment in $(VENV).
PYTHON ?= python3
VENV ?= .venv
OUT ?= runs/demo
BIN := $(VENV)/bin

# Modules are compiled on first use, which is far quicker than compiling them all on installing.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint notebooks bench

demo: $(VENV)/.with-base
	$(BIN)/vjax run configs/tightness.toml --out $(OUT)

test: $(VENV)/.with-test
	$(BIN)/pytest -q -n 2 --dist worksteal

lint: $(VENV)/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: $(VENV)/.with-dev
	$(BIN)/jupyter execute --timeout 300 notebooks/*.ipynb

bench: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("vjax needs Python 3.11 or later; try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-%: pyproject.toml $(wildcard configs/*) | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable '.$(if $(filter base,$*),,[$*])'
	@touch $@
