PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check $(PIP_OPTIONS)
TORCH := $(shell grep '^torch==' requirements.txt)
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu

.PHONY: run test quick newest check demos dist screenshots

run: .venv/app-installed
	$(BIN)/causalda app $(if $(PORT),--port $(PORT))

test: .venv/dev-installed
	$(BIN)/python -m tests.browser.chromium
	$(BIN)/python -m tests.browser.nginx
	$(BIN)/python -m pytest -n 2 --dist loadgroup

quick: .venv/dev-installed
	$(BIN)/python -m pytest -n 2 --dist loadgroup -m "not slow"

# The quick tests on the newest Python that is installed, with the newest release of each library.
NEWEST_PYTHON ?= $(shell for minor in $$(seq 30 -1 11); do python3.$$minor -V >/dev/null 2>&1 && echo python3.$$minor && break; done)
newest:
	$(NEWEST_PYTHON) -m venv .venv-newest
	.venv-newest/bin/python -m pip install --quiet --upgrade --upgrade-strategy eager $(PIP_OPTIONS) --editable '.[dev]'
	.venv-newest/bin/python -m pytest -n 2 --dist loadgroup -m "not slow" \
		-W error::DeprecationWarning -W error::PendingDeprecationWarning -W error::FutureWarning

check: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dist: .venv/dev-installed
	$(BIN)/python -m hatchling build

screenshots: .venv/dev-installed
	$(BIN)/python -m docs.screenshots

# Trains the demos in assets/demos again, side by side, in a throwaway home.
demos: .venv/app-installed
	@home=$$(mktemp -d); CAUSALDA_HOME=$$home $(MAKE) -j2 demo-rotation demo-thickness demo-penguins; status=$$?; rm -rf $$home; exit $$status

demo-%:
	$(BIN)/python -m causalda_core.workspace.views.pretrained $*

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "causalda needs Python 3.11 or newer. Name one: make run PYTHON=/path/to/python3.11")'
	$(PYTHON) -m venv .venv

# On Linux the default torch brings gigabytes of CUDA libraries, so the CPU build goes in first:
# from a wheel that pip already knows of, or else from PyTorch's own index.
.venv/app-installed: requirements.txt pyproject.toml | $(BIN)/python
	@echo "Installing causalda into .venv. The first time takes a few minutes."
	@[ "$$(uname)" != Linux ] || $(PIP) --no-deps --no-index '$(TORCH)' 2>/dev/null \
		|| $(PIP) --no-deps --retries 1 --index-url $(TORCH_CPU_INDEX) '$(TORCH)' \
		|| echo "The CPU build of torch is out of reach, so pip takes the default build, which is much larger."
	$(PIP) -r requirements.txt
	$(PIP) --no-deps --editable .
	@touch $@

.venv/dev-installed: requirements-dev.txt .venv/app-installed
	$(PIP) -r requirements-dev.txt
	@touch $@
