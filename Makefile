PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint video

demo: .venv/.core
	$(BIN)/activexai demo --out demo.png

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

video: .venv/.video

.venv/.core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

# The torch release that the tests are known to pass with.
.venv/.video: .venv/.core
	$(BIN)/pip install -q torch==2.13.0 -e '.[image,text,video]'
	touch $@

.venv/.dev: .venv/.video
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
