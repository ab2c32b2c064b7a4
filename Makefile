PYTHON ?= python3
BIN := .venv/bin
CORPUS ?=

.PHONY: demo run test wheels deb lint bench settings

demo: .venv/installed  ## a spam gets through, is reported, and the next one arrives tagged
	$(BIN)/python docs/demo.py

run: .venv/installed  ## the daemon on its default ports, delivering to Maildirs in .run/
	$(BIN)/python docs/demo.py --stay .run

test: .venv/installed-dev
	$(BIN)/pytest $(ARGS)

wheels: | $(BIN)/pip  ## what the test of an install with pip takes in place of the network
	$(BIN)/pip wheel --quiet --use-pep517 --wheel-dir .run/wheels . hatchling

deb:  ## the package for this Debian release; needs debhelper and python3-venv, and no compiler
	rm -rf .run/deb && mkdir -p .run/deb/source
	tar -c --exclude=__pycache__ *.md pyproject.toml config debian docs migrations spamd systemd | tar -xC .run/deb/source
	cd .run/deb/source && dpkg-buildpackage --build=binary --no-sign --ignore-builtin-builddeps
	rm -rf .run/deb/source && cp .run/deb/*.deb .

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev  ## make bench CORPUS=folder; without one, on generated mail
	$(BIN)/python -m bench.throughput $(CORPUS) $(ARGS)

settings: .venv/installed  ## regenerate the settings reference and Postfix's lines
	$(BIN)/spamd settings > config/spamd.yaml
	$(BIN)/python -m spamd.setup.master_cf

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q spamd
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q spamd
	touch $@ .venv/installed
