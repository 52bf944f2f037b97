"""Exact statistics of real rows, each with its sensitivity. Only the Oracle sees them."""
