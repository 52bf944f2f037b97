"""Prefect flows around the pipelines. Prefect stores what it is given in clear, so they take
paths and never rows."""

import os

# Prefect reads these as it is imported, and otherwise reports its use to its makers.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
