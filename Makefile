PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/installed
PLAYABLE := .venv/playable
GECKODRIVER := build/geckodriver
K8S_TOOLS := build/k8s-tools
GPU_ENV := build/gpu-env
# These hang, kill, interrupt and damage real processes, servers and runs, which takes minutes.
FAULT_TESTS := $(patsubst %,tests/sweeps/test_%.py,external_games isolation live own_agents processes stored_runs tracking)

.PHONY: demo install test fault-test env-test page-test docs docs-test lint format signatures models bounds-test install-test cluster-test driver-cost k8s-test gpu-test release-test

# uv leaves it to Python to compile a library when it is first imported, so Python must be allowed to keep the result.
demo: $(if $(wildcard $(INSTALLED)),$(INSTALLED),$(PLAYABLE))
	PYTHONDONTWRITEBYTECODE= $(BIN)/tiltyard tournament

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile $(addprefix --ignore=,$(FAULT_TESTS))

fault-test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile $(FAULT_TESTS)

env-test: $(INSTALLED)
	$(BIN)/pytest tests/envs

page-test: $(INSTALLED) $(GECKODRIVER)
	PATH=$(abspath $(GECKODRIVER))/bin:$$PATH $(BIN)/pytest tests/pages

# Any warning fails the build, and so does a link to a missing file or heading.
docs: $(INSTALLED)
	rm -rf build/site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/site
	@echo The manual starts at build/site/docs/index.html

docs-test: $(INSTALLED)
	$(BIN)/pytest -n 2 tests/manual

bounds-test: $(INSTALLED)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -n 2 tests/games/test_conformance.py -k 'signature or invariants'

# mypy finds the four packages under their installed names through a folder of links.
lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/source/tiltyard
	for package in sim agents cluster sweeps; do ln -sfn ../../../$$package build/source/tiltyard/$$package; done
	$(BIN)/mypy
	PYTHONPATH=build/source $(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

install-test: $(INSTALLED)
	.ci/install-test

# The tests get a network with no route out, and nothing that they start outlives them. The shell reaps orphans.
ON_NODES = unshare --map-root-user --net --pid --mount-proc --kill-child \
	sh -c '$(BIN)/pytest -rP --show-capture=stdout $(1); exit $$?'

cluster-test: $(INSTALLED)
	$(call ON_NODES,tests/nodes --ignore tests/nodes/test_driver_cost.py)

driver-cost: $(INSTALLED)
	$(call ON_NODES,tests/nodes/test_driver_cost.py)

k8s-test: $(INSTALLED) $(K8S_TOOLS)/installed
	.ci/k8s-test

gpu-test: $(GPU_ENV)/installed
	TILTYARD_GPU_TESTS=1 $(GPU_ENV)/bin/python -m pytest -n 2 --dist loadfile tests/gpu

# With these, CI would take over an hour and a half on two slow cores.
release-test: bounds-test gpu-test k8s-test driver-cost
	.ci/install-test newest

signatures: $(INSTALLED)
	$(BIN)/python tests/signatures.py
	$(BIN)/python tests/playthroughs.py

models: $(INSTALLED)
	rm -rf build/models
	$(BIN)/tiltyard train --generations 4 --name relational --home build/models
	$(BIN)/tiltyard train --kind paper --name paper --home build/models
	$(BIN)/tiltyard train --kind knn --name knn --home build/models
	for kind in relational paper knn; do cp build/models/runs/$$kind/model/model.npz agents/skirmish/models/$$kind.npz; done

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# All but torch, which only training needs and which is four fifths of the download, and the tools for development.
# uv is several times quicker than pip, but does not read pip's settings, such as a mirror. If it fails, pip takes over.
$(PLAYABLE): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv
	echo torch > .venv/left-out.txt
	$(BIN)/uv pip install --quiet --python .venv --constraint constraints.txt --excludes .venv/left-out.txt --editable . \
	  || $(MAKE) install
	touch $@

$(GECKODRIVER):
	micromamba create --quiet --yes --prefix $(abspath $@) --override-channels --channel conda-forge geckodriver

$(K8S_TOOLS)/installed: tests/k8s/tools.yaml
	rm -rf $(K8S_TOOLS)
	micromamba create --quiet --yes --prefix $(abspath $(K8S_TOOLS)) --file $<
	touch $@

# numba-cuda takes the place of numba.cuda, so the extra gets an environment of its own, which sees .venv's packages.
# It looks for CUDA's libraries only there, so those that came with torch are linked.
$(GPU_ENV)/installed: $(INSTALLED)
	$(BIN)/python -m venv --clear $(GPU_ENV)
	echo $(abspath $(BIN)/..)/lib/python*/site-packages > $$(echo $(GPU_ENV)/lib/python*/site-packages)/venv.pth
	grep -v ^numpy== constraints.txt > $(GPU_ENV)/constraints.txt
	$(GPU_ENV)/bin/pip install --quiet --constraint $(GPU_ENV)/constraints.txt --editable '.[cuda]'
	cp -rsn $(abspath $(BIN)/..)/lib/python*/site-packages/nvidia $(GPU_ENV)/lib/python*/site-packages/
	touch $@
