"""Synthesizers: each is a function from an Oracle and its settings to a public sampler."""
