# Each target makes its own environment, from the versions in constraints.txt, the first time that it runs.
PYTHON ?= python3

.PHONY: serve test bench clean
.PRECIOUS: .venv-%/installed

install-serve := -e .
install-test := -e ".[train,test]"
install-bench := -e ".[train,bench]"

serve: .venv-serve/installed
	exec .venv-serve/bin/vantage3d serve $(ARGS)

test: .venv-test/installed
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy
	.venv-test/bin/lint-imports --no-cache
	.venv-test/bin/pytest $(ARGS)

bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.serving $(ARGS)

clean:
	rm -rf .venv-serve .venv-test .venv-bench

.venv-%/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("vantage3d needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --constraint constraints.txt $(install-$*)
	touch $@
