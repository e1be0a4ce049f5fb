PYTHON ?= python3
BIN := .venv/bin
FOLDERS := ir frontend rules analysis backend rewrite batch

.PHONY: demo test lint types layers linked test-pretrained

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

demo: .venv/installed
	$(BIN)/python examples/demo.py

test: .venv/installed lint types layers
	$(BIN)/pytest --numprocesses auto

test-pretrained: .venv/installed
	$(BIN)/pip install --quiet --editable '.[pretrained]'
	$(BIN)/pytest -m pretrained

lint:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy and import-linter do not follow setuptools' mapping of folders to packages; links do.
linked:
	@mkdir -p build/linked/lastuse
	@find build/linked/lastuse -maxdepth 1 -type l ! -exec test -e {} \; -delete
	@ln -sfn $(abspath $(FOLDERS) $(filter-out %/__pycache__,$(wildcard api/*))) build/linked/lastuse/

types: linked
	$(BIN)/mypy -p lastuse

layers: linked
	PYTHONPATH=build/linked $(BIN)/lint-imports --no-cache
