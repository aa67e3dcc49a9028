"""The papers' experiments, with intervals and tests."""
