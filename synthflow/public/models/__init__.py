"""Fitted models: public, stored as JSON and safetensors, and sampled with NumPy alone."""
