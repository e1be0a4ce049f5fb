PYTHON ?= python3
FUZZ_MINUTES ?= 60
BIN := .venv/bin
FOLDERS := support ir rules frontend datalog analysis backend rewrite compiler batch explanations

.PHONY: demo test lint types layers linked test-thorough test-pretrained test-package surface docs fuzz figures

# pip would compile on one core. As in pip, a library's file that does not compile is no failure.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable '.[test,figures]'
	$(BIN)/python -m compileall -qq -j 0 -x '/tests/' .venv/lib api $(FOLDERS) || true
	touch $@

demo: .venv/installed
	$(BIN)/python examples/demo.py

test: .venv/installed lint types layers
	$(BIN)/pytest --numprocesses auto

test-thorough: .venv/installed
	$(BIN)/pytest --numprocesses auto -m thorough

test-pretrained: .venv/installed
	$(BIN)/pip install --quiet --editable '.[pretrained,jax,torch,onnx]'
	$(BIN)/pytest -m pretrained

test-package: .venv/installed
	$(BIN)/pytest -m package

figures: .venv/installed
	$(BIN)/pip install --quiet --editable '.[figures,jax]'
	$(BIN)/python -m benchmarks.large
	$(BIN)/python -m benchmarks

surface: .venv/installed
	$(BIN)/python -m tests.package.surface > tests/package/surface.txt

docs: .venv/installed
	$(BIN)/python -m lastuse.analysis.table_reference docs/relations.md

# A quarter of the time for each parser, and half for the passes.
fuzz: .venv/installed
	$(BIN)/pip install --quiet --editable '.[fuzz]'
	$(BIN)/python -m tests.fuzz.parsers generic $$(($(FUZZ_MINUTES) * 15))
	$(BIN)/python -m tests.fuzz.parsers datalog $$(($(FUZZ_MINUTES) * 15))
	$(BIN)/python -m tests.fuzz.programs $$(($(FUZZ_MINUTES) * 30))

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
