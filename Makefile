# Each target sets up what it needs, in .venv and .tools. `make help` lists them.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
RUNNABLE := .venv/.runnable
READY := .venv/.ready

export AWS_EC2_METADATA_DISABLED := true

.DEFAULT_GOAL := help
.PHONY: help demo test test-local test-aws test-model lint format bench soak requirements

help:
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 20

demo: $(RUNNABLE) ## Run the example workflow with the mock provider
	@VOUCHFLOW_HOME=.tools/demo-home $(BIN)/vouchflow run examples/research-brief.yaml --mock

test: test-local test-aws ## Run every test that needs no real model

test-local: $(READY) ## Run the tests that need no emulator
	$(BIN)/pytest -m "not aws and not model"

test-aws: aws-tools ## Deploy to the AWS emulator, and run the tests against it
	$(BIN)/pytest -m aws

test-model: $(READY) ## Run against real models in llama.cpp (needs micromamba and 3 GB)
	PYTHON=$(PYTHON) scripts/model-setup
	$(BIN)/pytest -m model

bench: aws-tools .tools/peers/.ready ## Run the benchmarks, LangGraph and DBOS among them (about 20 minutes)
	for name in peers cold_start stack memory store batch verification wide 'wide --aws'; do \
		echo; echo "## $$name"; $(BIN)/python -m tests.benchmarks.$$name || exit; \
	done

soak: aws-tools ## Run the fault trials at their full size
	SOAK=full $(BIN)/pytest tests/soak -s

lint: $(READY) lint-console lint-aws ## Check style, types, imports, the console and the template
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY) format-console ## Format the code
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

requirements: aws-requirements ## Pin the dependencies again, from pyproject.toml
	$(BIN)/uv pip compile --quiet --no-header --no-annotate --universal --python-version 3.11 \
		--all-extras --group dev pyproject.toml --output-file requirements/dev.txt
	$(BIN)/uv pip compile --quiet --no-header --no-annotate --universal --python-version 3.11 \
		requirements/peers.in --output-file requirements/peers.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements/dev.txt uv

$(RUNNABLE): pyproject.toml requirements/dev.txt | $(BIN)/uv
	$(INSTALL) --compile-bytecode --constraint requirements/dev.txt --editable .
	@touch $@

$(READY): $(RUNNABLE)
	$(INSTALL) --compile-bytecode --requirement requirements/dev.txt
	@touch $@

.tools/peers/.ready: requirements/peers.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(@D)/bin/python --requirement $<
	@touch $@

include make/*.mk
