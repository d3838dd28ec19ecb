PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin
READY := $(VENV)/.installed
PROFILE ?= cpu

.PHONY: study update reports site test rehearse trial bench lab pins

study: $(READY)  ## run every stage that is stale or has not run here
	$(BIN)/dvc repro

update: $(READY)  ## train only what differs from the committed runs, even in a fresh clone
	$(BIN)/dvc repro prepare
	$(BIN)/dvc repro --allow-missing

reports: $(READY)  ## redraw PROFILE's chapters and tables from its runs: no data, no training
	$(BIN)/python -m defectlab.study redraw --profile $(PROFILE)

site: $(READY)  ## PROFILE's chapters and the docs as static pages, in build/site/
	$(BIN)/python -m defectlab.study site --profile $(PROFILE)

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

rehearse: $(READY)  ## every stage of the paper profile, at full size, on a few generated images
	$(BIN)/pytest -m rehearsal

trial: $(READY)  ## a short run of every segmentation variant on real images, judged on validation data
	$(BIN)/pytest -m trial --capture=no

bench: $(READY)  ## our methods beside the peers, on real data; PARTS picks some. Run it alone
	$(BIN)/python -m pip install --quiet --requirement benchmarks/requirements.txt
	$(BIN)/python benchmarks/speed.py $(PARTS)

lab: $(READY)
	$(BIN)/jupyter lab

pins: $(READY)  ## rewrite both requirements.txt from pyproject.toml
	$(BIN)/uv pip compile --quiet --universal --extra study --extra ray --extra dev --no-annotate \
		--custom-compile-command "make pins" pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile --quiet --universal --extra bench --no-annotate --constraint requirements.txt \
		--custom-compile-command "make pins" pyproject.toml -o benchmarks/requirements.txt

$(READY): requirements.txt pyproject.toml .python-version
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --requirement requirements.txt --editable .
	touch $@
