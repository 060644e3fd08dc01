"""The HTTP API, a module for each resource. Only `app` and what it imports need FastAPI."""

API = "/api/v1"
