PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
export JUPYTER_PREFER_ENV_PATH := 1
SOURCES := $(shell find src -type f -not -path '*/__pycache__/*')

.PHONY: book lab test browser-test lint bench clean
.PRECIOUS: .venv/%.installed

book: export EXPLORL_WIDGETS := site
book: .venv/book.installed _build/sources.stamp book/assignments
	$(BIN)/python book/run_chapters.py
	$(BIN)/jupyter-book build --warningiserror --keep-going .

lab: .venv/lab.installed
	$(BIN)/jupyter lab notebooks

# loadscope keeps all the cells of a notebook in one kernel.
test: .venv/test.installed
	$(BIN)/pytest -n auto --dist loadscope

browser-test: book .venv/test.installed .venv/lab.installed .venv/dev.installed
	$(BIN)/pytest tests/browser

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/peers.ready
	.venv/peers/bin/python benchmarks/run.py $(TABLES)

.venv/peers.ready: benchmarks/peers.txt pyproject.toml | $(BIN)/python
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/python -m pip install --quiet --requirement $< --editable '.[coursework]'
	touch $@

clean:
	rm -rf _build book/assignments

book/assignments: $(wildcard notebooks/assignments/*.ipynb) .venv/book.installed
	rm -rf $@
	$(BIN)/explorl release $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml book/constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint book/constraints.txt --editable '.[$*]'
	touch $@

# Jupyter Book's cache of outputs does not notice edits to the package.
_build/sources.stamp: $(SOURCES)
	rm -rf _build
	mkdir _build
	touch $@
