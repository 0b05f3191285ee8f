# Each target sets up what it needs in .venv. It takes Python 3.10+, make and a C++20 compiler.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
SHARED := ../shared
export PATH := $(BIN):$(PATH)
export CMAKE_CXX_COMPILER_LAUNCHER ?= $(shell command -v ccache)

NATIVE := CMakeLists.txt $(shell find native -type f)

.PHONY: build dev test lint unit conformance

$(VENV)/.tools:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q cmake nanobind ninja scikit-build-core
	touch $@

$(VENV)/.built: $(VENV)/.tools pyproject.toml $(NATIVE)
	$(BIN)/pip install -q --no-build-isolation -e . --config-settings=cmake.define.VOCABLE_WERROR=$(or $(WERROR),OFF)
	touch $@

$(VENV)/.dev: $(VENV)/.tools requirements-dev.txt
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@

build: $(VENV)/.built

dev: WERROR = ON
dev: $(VENV)/.dev build

test: lint unit conformance

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

unit: dev
	$(BIN)/pytest -q

conformance: dev
	@if [ -f $(SHARED)/conformance.py ]; then $(BIN)/python $(SHARED)/conformance.py; \
	else echo "conformance: skipped, because $(SHARED) is not here"; fi
