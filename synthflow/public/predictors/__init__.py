"""Trained classifiers and regressors: their inputs, their networks and their files."""
