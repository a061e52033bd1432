PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test notebooks

lab: .venv/lab
	$(BIN)/jupyter lab --ServerApp.root_dir=notebooks --LabApp.default_url=/lab/tree/quickstart.ipynb \
		--allow-root $(LAB_FLAGS)

test: .venv/test node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	npx --no-install biome check
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytest -n 2 --dist loadscope --nbval --nbval-current-env

notebooks: .venv/test
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python tools/refresh_notebooks.py
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python tools/release_assignments.py
	$(BIN)/python tools/api_reference.py

# Each stamp records that an extra is installed, and is remade when the requirements change.
.venv/lab .venv/test: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$(@F)]"
	touch $@

node_modules/.installed: package.json
	npm install --silent --no-package-lock
	touch $@
