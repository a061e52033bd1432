PYTHON ?= python3
BIN := .venv/bin
PYTEST := PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytest
# A module stays on one worker, since its tests share a kernel or a course.
TWO_WORKERS := -n 2 --dist loadscope --no-loadscope-reorder

.PHONY: lab test test-long lint test-python test-browser notebooks docs hub

lab: .venv/lab
	$(BIN)/jupyter lab --ServerApp.root_dir=notebooks --LabApp.default_url=/lab/tree/quickstart.ipynb \
		--allow-root $(LAB_FLAGS)

# Two at a time, so that no core idles while a linter or the browser works alone.
test: .venv/test .venv/docs node_modules/.installed
	$(BIN)/python -m compileall -q ddwidgets
	$(MAKE) --jobs=2 --output-sync --no-print-directory lint test-browser test-python docs

test-long: .venv/test node_modules/.installed
	$(PYTEST) $(TWO_WORKERS) -m long tests

lint: .venv/test node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	npx --no-install biome check
	$(BIN)/mypy

test-python: .venv/test
	$(PYTEST) $(TWO_WORKERS) -m "not long" --ignore=tests/browser --nbval --nbval-current-env

# One worker, so that these tests share one server and one page.
test-browser: .venv/test node_modules/.installed
	$(PYTEST) -m "not long" tests/browser

notebooks: .venv/test
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python tools/refresh_notebooks.py
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python tools/release_assignments.py

docs: .venv/docs node_modules/.installed
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs --doctree-dir build/doctrees . build/manual
	@echo "Open build/manual/index.html"

hub: .venv/test
	unshare --mount $(BIN)/python -m benchmarks.hub

# Each stamp records that an extra is installed, and is remade when the requirements change.
.venv/docs .venv/lab .venv/test: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$(@F)]"
	touch $@

node_modules/.installed: package.json
	npm install --silent --no-package-lock
	touch $@
