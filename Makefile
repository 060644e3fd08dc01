# onnxruntime has no build for Python 3.15 yet.
PYTHON ?= $(or $(shell command -v python$(shell cat .python-version)),python3)
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint starter

demo: $(VENV)/.demo
	$(BIN)/facelatch demo

test: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile $(PYTEST_FLAGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make starter SETS=path/to/face/sets EMBEDDING=path/to/dlib_face_recognition_resnet_model_v1.dat [MODELS=DIR]
starter: $(VENV)/.dev
	$(BIN)/python -m trainer.starter "$(SETS)/door" "$(SETS)/days" --turns "$(SETS)/turns" --masks "$(SETS)/masks" \
		--ages "$(SETS)/ages" --embedding "$(EMBEDDING)" $(if $(MODELS),--models "$(MODELS)")

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml requirements-dev.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --editable ".[demo]"
	touch $@

$(VENV)/.dev: pyproject.toml requirements-dev.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --requirement requirements-dev.txt --editable ".[demo]"
	touch $@ $(VENV)/.demo
