PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test

demo: .venv/base
	$(BIN)/passerby track examples/pets.mp4 -o out/demo --overwrite

test: .venv/all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e .
	touch $@

# TrackEval asks for the desktop build of OpenCV, which would replace ours and needs a screen's libraries.
.venv/all: .venv/base Makefile
	$(BIN)/pip install --quiet --no-compile -e '.[cluster,train,test]'
	$(BIN)/pip install --quiet --no-deps trackeval==1.3.0
	touch $@
