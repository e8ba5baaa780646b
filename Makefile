# Needs only Python 3.11 or newer, and make. Options for JupyterLab: make lab ARGS="--no-browser --port=8890"
PYTHON ?= python3
VENV ?= .venv
RUN = $(VENV)/bin/python -m

.PHONY: lab test lint benchmark

lab: $(VENV)/.installed
	$(RUN) texwidgets.cli lab notebooks $(ARGS)

test: $(VENV)/.installed-test
	$(RUN) pytest $(ARGS)

lint: $(VENV)/.installed-lint
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

benchmark: $(VENV)/.installed-benchmark
	$(VENV)/bin/python benchmarks/run.py $(ARGS)

$(VENV)/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(VENV)/bin/pip
	$(RUN) pip install --editable ".[all]"
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(VENV)/bin/pip
	$(RUN) pip install --editable ".[all,$*]"
	touch $@ $(VENV)/.installed
